// Package fakeaws is DynamoDB and SQS in memory, on a clock of the test's choosing, for tests that need days to pass or
// thousands of histories. It knows only the calls and the expressions that Shunt uses, and panics on any other. The
// store's and the queue's suites hold it to the same behaviour as the emulators.
package fakeaws

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// The queues that a Cloud starts with. Any other comes to be when it is first named.
const (
	JobQueue        = "jobs"
	RedriveQueue    = "redrive"
	DeadLetterQueue = "dead"
)

// URL returns a queue's URL.
func URL(queue string) string { return "http://127.0.0.1/000000000000/" + queue }

// Cloud is one table and some queues. It is safe for concurrent use.
type Cloud struct {
	// StaleDeletes makes a delete work even with a receipt handle that is no longer the latest, as SQS may.
	StaleDeletes bool

	mu      sync.Mutex
	now     func() time.Time
	table   table
	queues  map[string]*sqsQueue
	serial  int
	usage   Usage
	changed chan struct{}
}

// Usage is what calls have cost.
type Usage struct {
	// Calls are by operation, such as PutItem.
	Calls                 map[string]int
	ItemsRead, WriteUnits int
}

// New returns a cloud whose job queue redrives a message after maxReceives.
func New(now func() time.Time, maxReceives int) *Cloud {
	c := &Cloud{now: now, table: newTable(), queues: map[string]*sqsQueue{}, changed: make(chan struct{}, 1)}
	c.usage.Calls = map[string]int{}
	c.queue(JobQueue).redrive, c.queue(JobQueue).maxReceives = c.queue(RedriveQueue), maxReceives
	return c
}

// TakeUsage returns the usage since it was last called.
func (c *Cloud) TakeUsage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	usage := c.usage
	usage.Calls = maps.Clone(usage.Calls)
	c.usage = Usage{Calls: map[string]int{}}
	return usage
}

// Do serves one call, given as the SDK's input and answered as its output.
func (c *Cloud) Do(_ context.Context, input any) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.usage.Calls[Operation(input)]++
	switch in := input.(type) {
	case *dynamodb.GetItemInput:
		return c.getItem(in), nil
	case *dynamodb.PutItemInput:
		return c.putItem(in)
	case *dynamodb.UpdateItemInput:
		return c.updateItem(in)
	case *dynamodb.QueryInput:
		return c.query(in), nil
	case *sqs.SendMessageInput:
		return c.sendMessage(in)
	case *sqs.SendMessageBatchInput:
		return c.sendBatch(in)
	case *sqs.ReceiveMessageInput:
		return c.receiveMessage(in), nil
	case *sqs.DeleteMessageBatchInput:
		return c.deleteBatch(in), nil
	case *sqs.ChangeMessageVisibilityBatchInput:
		return c.hideBatch(in), nil
	case *sqs.GetQueueAttributesInput:
		return c.attributes(in), nil
	}
	panic(fmt.Sprintf("fakeaws: %T is not served", input))
}
