package fakeaws

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Item is a DynamoDB item.
type Item map[string]types.AttributeValue

// Text returns a string or number attribute, or "".
func (it Item) Text(name string) string {
	switch v := it[name].(type) {
	case *types.AttributeValueMemberS:
		return v.Value
	case *types.AttributeValueMemberN:
		return v.Value
	}
	return ""
}

// size is what DynamoDB bills and limits, with a number counted as its digits, which is more than it takes.
func (it Item) size() (size int) {
	for name, value := range it {
		size += len(name) + len(it.Text(name))
		if b, ok := value.(*types.AttributeValueMemberB); ok {
			size += len(b.Value)
		}
	}
	return size
}

func (it Item) units() int { return (it.size() + 1023) / 1024 }

func (it Item) project(names ...string) Item {
	part := Item{}
	for _, name := range names {
		if value, ok := it[name]; ok {
			part[name] = value
		}
	}
	return part
}

// sorted is the table or an index, as template.yaml describes them.
type sorted struct {
	pk, sk     string
	projection []string
	partitions map[string][]Item
}

func (s *sorted) find(it Item) (int, bool) {
	return slices.BinarySearchFunc(s.partitions[it.Text(s.pk)], it, func(a, b Item) int {
		if order := cmp.Compare(a.Text(s.sk), b.Text(s.sk)); order != 0 {
			return order
		}
		return cmp.Compare(a.Text("pk"), b.Text("pk"))
	})
}

func (s *sorted) get(key Item) Item {
	if i, ok := s.find(key); ok {
		return s.partitions[key.Text(s.pk)][i]
	}
	return nil
}

func (s *sorted) replace(old, next Item) {
	if i, ok := s.find(old); ok {
		s.partitions[old.Text(s.pk)] = slices.Delete(s.partitions[old.Text(s.pk)], i, i+1)
	}
	if pk := next.Text(s.pk); pk != "" {
		i, _ := s.find(next)
		s.partitions[pk] = slices.Insert(s.partitions[pk], i, next)
	}
}

// entry returns what the index holds of an item, or nil.
func (s *sorted) entry(it Item) Item {
	if it[s.pk] == nil {
		return nil
	}
	return it.project(s.projection...)
}

type table struct {
	items   *sorted
	indexes map[string]*sorted
	lagging bool
	lagged  []func()
}

func newTable() table {
	index := func(pk, sk string, others ...string) *sorted {
		return &sorted{pk, sk, append(others, "pk", "sk", pk, sk), map[string][]Item{}}
	}
	return table{items: index("pk", "sk"), indexes: map[string]*sorted{
		"list": index("listKey", "listAt", "doc", "format"),
		"due":  index("dueKey", "dueAt"),
	}}
}

// LagIndexes stops the indexes from following the table, or lets them catch up and follow again.
func (c *Cloud) LagIndexes(lag bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.table.lagging = lag; !lag {
		for _, update := range c.table.lagged {
			update()
		}
		c.table.lagged = nil
	}
}

// Items returns a partition of the table.
func (c *Cloud) Items(pk string) []Item {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.table.items.partitions[pk])
}

// Item returns the item with a key, or nil.
func (c *Cloud) Item(key Item) Item {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.table.items.get(key)
}

// DueEntries counts the due index.
func (c *Cloud) DueEntries() (n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, partition := range c.table.indexes["due"].partitions {
		n += len(partition)
	}
	return n
}

func (c *Cloud) getItem(in *dynamodb.GetItemInput) *dynamodb.GetItemOutput {
	c.usage.ItemsRead++
	return &dynamodb.GetItemOutput{Item: c.table.items.get(in.Key)}
}

func (c *Cloud) putItem(in *dynamodb.PutItemInput) (*dynamodb.PutItemOutput, error) {
	old := c.table.items.get(in.Item)
	return &dynamodb.PutItemOutput{}, c.write(old, maps.Clone(in.Item), holds(old, in.ConditionExpression, in.ExpressionAttributeNames, in.ExpressionAttributeValues))
}

func (c *Cloud) updateItem(in *dynamodb.UpdateItemInput) (*dynamodb.UpdateItemOutput, error) {
	old, next := c.table.items.get(in.Key), maps.Clone(in.Key)
	maps.Copy(next, old)
	words := strings.Fields(*in.UpdateExpression)
	if len(words) != 4 || words[0] != "SET" {
		panic("fakeaws: unknown update " + *in.UpdateExpression)
	}
	next[in.ExpressionAttributeNames[words[1]]] = in.ExpressionAttributeValues[words[3]]
	return &dynamodb.UpdateItemOutput{}, c.write(old, next, holds(old, in.ConditionExpression, in.ExpressionAttributeNames, in.ExpressionAttributeValues))
}

func (c *Cloud) write(old, next Item, allowed bool) error {
	if next.size() > 400<<10 {
		return errors.New("ValidationException: the item is over 400 KB")
	}
	if c.usage.WriteUnits += max(old.units(), next.units()); !allowed {
		return &types.ConditionalCheckFailedException{}
	}
	c.table.items.replace(old, next)
	for _, index := range c.table.indexes {
		was, is := index.entry(old), index.entry(next)
		if was.Text(index.pk) != is.Text(index.pk) || was.Text(index.sk) != is.Text(index.sk) {
			c.usage.WriteUnits += was.units() + is.units()
		} else if was.Text("doc") != is.Text("doc") {
			c.usage.WriteUnits += is.units()
		}
		if c.table.lagging {
			c.table.lagged = append(c.table.lagged, func() { index.replace(was, is) })
		} else {
			index.replace(was, is)
		}
	}
	return nil
}

// holds evaluates a condition made of existence tests and equalities, joined by OR.
func holds(it Item, condition *string, names map[string]string, values Item) bool {
	return condition == nil || slices.ContainsFunc(strings.Split(*condition, " OR "), func(term string) bool {
		if name, value, ok := strings.Cut(term, " = "); ok {
			return reflect.DeepEqual(it[names[name]], values[value])
		}
		function, name, _ := strings.Cut(strings.TrimSuffix(term, ")"), "(")
		if function != "attribute_exists" && function != "attribute_not_exists" {
			panic("fakeaws: unknown condition " + term)
		}
		return (it[names[name]] != nil) == (function == "attribute_exists")
	})
}

func (c *Cloud) query(in *dynamodb.QueryInput) *dynamodb.QueryOutput {
	s, values := c.table.items, Item(in.ExpressionAttributeValues)
	if in.IndexName != nil {
		s = c.table.indexes[*in.IndexName]
	}
	var from, to string
	switch *in.KeyConditionExpression {
	case "#k = :k AND begins_with(#s, :s)":
		from, to = values.Text(":s"), values.Text(":s")+"\xff"
	case "#k = :k AND #s BETWEEN :a AND :z":
		from, to = values.Text(":a"), values.Text(":z")
	default:
		panic("fakeaws: unknown key condition " + *in.KeyConditionExpression)
	}
	if in.ExclusiveStartKey != nil {
		from = Item(in.ExclusiveStartKey).Text(s.sk) + "\x00"
	}
	items := s.partitions[values.Text(":k")]
	position := func(key string) int {
		i, _ := slices.BinarySearchFunc(items, key, func(it Item, key string) int { return cmp.Compare(it.Text(s.sk), key) })
		return i
	}
	items = items[position(from):position(to+"\x00")]

	out, size := &dynamodb.QueryOutput{}, 0
	for i := range items {
		if in.ScanIndexForward != nil && !*in.ScanIndexForward {
			i = len(items) - 1 - i
		}
		it := items[i]
		if in.ProjectionExpression != nil {
			it = it.project(slices.Collect(maps.Values(in.ExpressionAttributeNames))...)
		}
		out.Items = append(out.Items, it)
		if size += items[i].size(); size >= 1<<20 || len(out.Items) == int(aws.ToInt32(in.Limit)) {
			out.LastEvaluatedKey = items[i].project("pk", "sk", s.pk, s.sk)
			break
		}
	}
	c.usage.ItemsRead += len(out.Items)
	return out
}
