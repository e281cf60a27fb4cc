package local_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/local"
)

type item = map[string]types.AttributeValue

// strs makes an item of strings from names and values.
func strs(pairs ...string) item {
	it := item{}
	for pair := range slices.Chunk(pairs, 2) {
		it[pair[0]] = &types.AttributeValueMemberS{Value: pair[1]}
	}
	return it
}

func (r *rig) put(it item) error {
	return errorOf(r.dynamodb.PutItem(r.t.Context(), &dynamodb.PutItemInput{TableName: r.output("Table"), Item: it}))
}

func (r *rig) query(in dynamodb.QueryInput) (*dynamodb.QueryOutput, error) {
	in.TableName = r.output("Table")
	return r.dynamodb.Query(r.t.Context(), &in)
}

func wantValidation(t *testing.T, name string, err error, want string) {
	t.Helper()
	if want == "" {
		testkit.Equal(t, name, err, nil)
	} else if codeOf(err) != "ValidationException" || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want a ValidationException about %q", name, err, want)
	}
}

func TestPutRefusesWhatDynamoDBRefuses(t *testing.T) {
	r := start(t, local.Options{})
	x := func(n int) string { return strings.Repeat("x", n) }
	holding := func(v types.AttributeValue) item {
		it := strs("pk", "p", "sk", "s")
		it["v"] = v
		return it
	}
	for name, c := range map[string]struct {
		item item
		want string
	}{
		"exactly 400 KB":       {strs("pk", "p", "sk", "s", "v", x(400<<10-7)), ""},
		"the longest keys":     {strs("pk", x(2048), "sk", x(1024), "empty", ""), ""},
		"over 400 KB":          {strs("pk", "p", "sk", "s", "v", x(400<<10-6)), "Item size"},
		"binary, by its bytes": {holding(&types.AttributeValueMemberB{Value: make([]byte, 399<<10)}), ""},
		"a long partition key": {strs("pk", x(2049), "sk", "s"), "2048"},
		"a long sort key":      {strs("pk", "p", "sk", x(1025)), "1024"},
		"a long index key":     {strs("pk", "p", "sk", "s", "slot", x(1025)), "1024"},
		"an empty key":         {strs("pk", "", "sk", "s"), "empty"},
		"an empty index key":   {strs("pk", "p", "sk", "s", "shelf", ""), "empty"},
		"an empty set":         {holding(&types.AttributeValueMemberSS{Value: []string{}}), "empty"},
		"not a number":         {holding(&types.AttributeValueMemberN{Value: "NaN"}), "numeric"},
		"39 digits":            {holding(&types.AttributeValueMemberN{Value: strings.Repeat("1", 39)}), "38"},
	} {
		wantValidation(t, name, r.put(c.item), c.want)
	}
}

func TestUpdateRefusesWhatDynamoDBRefuses(t *testing.T) {
	r := start(t, local.Options{})
	large := strings.Repeat("x", 300<<10)
	for name, c := range map[string]struct {
		expression string
		names      map[string]string
		values     item
		want       string
	}{
		"an aliased reserved word": {"SET #s = :v REMOVE title", map[string]string{"#s": "status"}, strs(":v", "a"), ""},
		"a reserved word":          {"SET Status = :v", nil, strs(":v", "a"), "reserved keyword: Status"},
		"a nested reserved word":   {"REMOVE a.zone", nil, nil, "reserved keyword: zone"},
		"an undefined name":        {"REMOVE #s", nil, nil, "attribute name: #s"},
		"an undefined value":       {"SET a = :v", nil, nil, "attribute value: :v"},
		"an unused name":           {"REMOVE a", map[string]string{"#s": "status"}, nil, "unused in expressions: keys: {#s}"},
		"an unused value":          {"SET a = :v", nil, strs(":v", "a", ":w", "b"), "unused in expressions: keys: {:w}"},
		"an empty map of names":    {"REMOVE a", map[string]string{}, nil, "must not be empty"},
		"an empty index key":       {"SET a = :v, shelf = :v", nil, strs(":v", ""), "empty"},
		"growing past 400 KB":      {"SET b = :v", nil, strs(":v", large), "Item size"},
		"replacing a large value":  {"SET b = :v REMOVE big", nil, strs(":v", large), ""},
	} {
		testkit.Equal(t, "put", r.put(strs("pk", name, "sk", "s", "big", large)), nil)
		_, err := r.dynamodb.UpdateItem(t.Context(), &dynamodb.UpdateItemInput{
			TableName: r.output("Table"), Key: strs("pk", name, "sk", "s"), ConditionExpression: aws.String("attribute_exists(pk) and attribute_not_exists(b)"),
			UpdateExpression: &c.expression, ExpressionAttributeNames: c.names, ExpressionAttributeValues: c.values,
		})
		wantValidation(t, name, err, c.want)
	}
}

func TestBatchesAndTransactionsAreCheckedToo(t *testing.T) {
	r := start(t, local.Options{})
	for want, it := range map[string]item{"": strs("pk", "p", "sk", "s"), "empty": strs("pk", "p", "sk", "s", "shelf", "")} {
		wantValidation(t, "batch", errorOf(r.dynamodb.BatchWriteItem(t.Context(), &dynamodb.BatchWriteItemInput{
			RequestItems: map[string][]types.WriteRequest{r.Outputs["Table"]: {{PutRequest: &types.PutRequest{Item: it}}}},
		})), want)
		wantValidation(t, "transaction", errorOf(r.dynamodb.TransactWriteItems(t.Context(), &dynamodb.TransactWriteItemsInput{
			TransactItems: []types.TransactWriteItem{{Put: &types.Put{TableName: r.output("Table"), Item: it}}},
		})), want)
	}
	reply := testkit.Must(r.dynamodb.BatchGetItem(t.Context(), &dynamodb.BatchGetItemInput{
		RequestItems: map[string]types.KeysAndAttributes{r.Outputs["Table"]: {Keys: []item{strs("pk", "p", "sk", "s")}}},
	}))
	testkit.Equal(t, "items", len(reply.Responses[r.Outputs["Table"]]), 1)
}

func TestAFailedConditionIsATypedError(t *testing.T) {
	r := start(t, local.Options{})
	wantType[*types.ConditionalCheckFailedException](t, errorOf(r.dynamodb.PutItem(t.Context(), &dynamodb.PutItemInput{
		TableName: r.output("Table"), Item: strs("pk", "p", "sk", "s"), ConditionExpression: aws.String("attribute_exists(pk)"),
	})))
}

func TestAnIndexReturnsOnlyWhatItProjects(t *testing.T) {
	r := start(t, local.Options{})
	testkit.Equal(t, "put", r.put(strs("pk", "p", "sk", "1", "shelf", "a", "slot", "1", "title", "t", "secret", "s")), nil)
	testkit.Equal(t, "put with half an index key", r.put(strs("pk", "p", "sk", "2", "shelf", "a")), nil)
	on := func(index string, projection *string) dynamodb.QueryInput {
		return dynamodb.QueryInput{
			IndexName: &index, ProjectionExpression: projection,
			KeyConditionExpression: aws.String("shelf = :s"), ExpressionAttributeValues: strs(":s", "a"),
		}
	}
	for want, in := range map[string]dynamodb.QueryInput{
		"[pk shelf sk slot]":       on("keys", nil),
		"[pk shelf sk slot title]": on("titles", nil),
		"[slot title]":             on("titles", aws.String("title, slot")),
	} {
		items := testkit.Must(r.query(in)).Items
		testkit.Equal(t, "items", len(items), 1)
		testkit.Equal(t, "attributes", fmt.Sprint(slices.Sorted(maps.Keys(items[0]))), want)
	}
	wantValidation(t, "not projected", errorOf(r.query(on("titles", aws.String("secret")))), "does not project [secret]")

	in := on("keys", nil)
	in.Select = types.SelectCount
	if counted := testkit.Must(r.query(in)); counted.Count != 1 || counted.Items != nil {
		t.Errorf("COUNT gave %d and %v", counted.Count, counted.Items)
	}
	in.ConsistentRead = aws.Bool(true)
	wantValidation(t, "consistent", errorOf(r.query(in)), "Consistent reads")
}

func TestAQueryPagesAsOnDynamoDB(t *testing.T) {
	r := start(t, local.Options{})
	for _, sk := range strings.Split("abcdef", "") {
		testkit.Equal(t, "put", r.put(strs("pk", "p", "sk", sk, "v", strings.Repeat("x", 300<<10))), nil)
	}
	pages := func(in dynamodb.QueryInput) (got string) {
		in.KeyConditionExpression, in.ProjectionExpression = aws.String("pk = :p AND sk BETWEEN :a AND :z"), aws.String("sk")
		in.ExpressionAttributeValues = strs(":p", "p", ":a", "a", ":z", "z")
		for {
			page := testkit.Must(r.query(in))
			for _, it := range page.Items {
				got += it["sk"].(*types.AttributeValueMemberS).Value
			}
			if in.ExclusiveStartKey = page.LastEvaluatedKey; in.ExclusiveStartKey == nil {
				return got
			}
			got += "|"
		}
	}
	testkit.Equal(t, "at 1 MB", pages(dynamodb.QueryInput{}), "abcd|ef")
	testkit.Equal(t, "at the limit", pages(dynamodb.QueryInput{Limit: aws.Int32(3), ScanIndexForward: aws.Bool(false)}), "fed|cba|")
	testkit.Equal(t, "after an item that is gone", pages(dynamodb.QueryInput{ExclusiveStartKey: strs("pk", "p", "sk", "dd")}), "ef")
}

func BenchmarkPutItem(b *testing.B) {
	r := start(b, local.Options{})
	it := strs("pk", "p", "sk", "s", "v", strings.Repeat("x", 1000))
	for b.Loop() {
		testkit.Equal(b, "put", r.put(it), nil)
	}
}
