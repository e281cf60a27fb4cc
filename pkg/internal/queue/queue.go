package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/shunt/shunt/pkg/internal/clock"
)

// API is the part of SQS that a Queue calls.
type API interface {
	SendMessage(context.Context, *sqs.SendMessageInput, ...func(*sqs.Options)) (*sqs.SendMessageOutput, error)
	SendMessageBatch(context.Context, *sqs.SendMessageBatchInput, ...func(*sqs.Options)) (*sqs.SendMessageBatchOutput, error)
	ReceiveMessage(context.Context, *sqs.ReceiveMessageInput, ...func(*sqs.Options)) (*sqs.ReceiveMessageOutput, error)
	DeleteMessageBatch(context.Context, *sqs.DeleteMessageBatchInput, ...func(*sqs.Options)) (*sqs.DeleteMessageBatchOutput, error)
	ChangeMessageVisibilityBatch(context.Context, *sqs.ChangeMessageVisibilityBatchInput, ...func(*sqs.Options)) (*sqs.ChangeMessageVisibilityBatchOutput, error)
}

// Queue is one SQS queue.
type Queue struct {
	API   API
	URL   string
	Clock clock.Clock
}

// ErrFIFO says why a FIFO queue is refused.
var ErrFIFO = errors.New("FIFO queues are not supported, because retries and parked jobs would break their order; use a standard queue")

const (
	// callTimeout bounds a call with its retries. The SDK sets no limit of its own.
	callTimeout = 30 * time.Second
	maxDelay    = 15 * time.Minute
	// maxHide stays clear of SQS's 12 hours, which count from the receive.
	maxHide = 10 * time.Hour
)

// Sibling returns the queue with this name in the same account and region.
func (q Queue) Sibling(name string) Queue {
	q.URL = q.URL[:strings.LastIndex(q.URL, "/")+1] + name
	return q
}

// seconds rounds up, so that nothing comes back early.
func seconds(d time.Duration) int32 { return int32((max(d, 0) + time.Second - 1) / time.Second) }

// AttributesOf converts from the SDK's type.
func AttributesOf(values map[string]types.MessageAttributeValue) Attributes {
	attributes := make(Attributes, len(values))
	for name, v := range values {
		attributes[name] = Attribute{aws.ToString(v.DataType), aws.ToString(v.StringValue), v.BinaryValue}
	}
	return attributes
}

// SDK converts to the SDK's type.
func (a Attributes) SDK() map[string]types.MessageAttributeValue {
	if len(a) == 0 {
		return nil
	}
	values := make(map[string]types.MessageAttributeValue, len(a))
	for name, attr := range a {
		value := types.MessageAttributeValue{DataType: &attr.Type, BinaryValue: attr.Binary}
		if attr.String != "" {
			value.StringValue = &attr.String
		}
		values[name] = value
	}
	return values
}

// Send sends one message.
func (q Queue) Send(ctx context.Context, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := q.API.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: &q.URL, MessageBody: new(string(m.Body)), MessageAttributes: m.Attributes.SDK(), DelaySeconds: seconds(min(m.Delay, maxDelay)),
	})
	return err
}

// Receive returns up to ten messages, and hides them. It waits a second, because only a long poll asks all of SQS's
// servers before it answers that there are none.
func (q Queue) Receive(ctx context.Context, hide time.Duration) ([]Message, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	out, err := q.API.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: &q.URL, MaxNumberOfMessages: maxBatch, VisibilityTimeout: seconds(hide), WaitTimeSeconds: 1,
		MessageAttributeNames: []string{"All"},
	})
	if err != nil {
		return nil, fmt.Errorf("receive from %s: %w", NameOf(q.URL), err)
	}
	messages := make([]Message, len(out.Messages))
	for i, m := range out.Messages {
		messages[i] = Message{
			ID: aws.ToString(m.MessageId), Receipt: aws.ToString(m.ReceiptHandle),
			Body: []byte(aws.ToString(m.Body)), Attributes: AttributesOf(m.MessageAttributes),
		}
	}
	return messages, nil
}
