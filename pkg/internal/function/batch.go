package function

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/shunt/shunt/pkg/internal/fanout"
	"github.com/shunt/shunt/pkg/internal/fastjson"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/text"
)

// event is the part of Lambda's SQS event that is used.
type event struct {
	Records []struct {
		MessageID     string           `json:"messageId"`
		ReceiptHandle string           `json:"receiptHandle"`
		Body          fastjson.Text    `json:"body"`
		Queue         string           `json:"eventSourceARN"`
		Attributes    queue.Attributes `json:"messageAttributes"`
		System        struct {
			ApproximateReceiveCount, SentTimestamp, DeadLetterQueueSourceArn string
		} `json:"attributes"`
	}
	// Train is set in a job message, which may have a key named Records like any other.
	Train *struct{} `json:"train"`
}

// ReadBatch returns the messages of an SQS event, or nil if payload is something else.
func ReadBatch(payload []byte) []queue.Message {
	var e event
	if fastjson.Unmarshal(payload, &e) != nil || e.Train != nil || e.Records == nil {
		return nil
	}
	messages := make([]queue.Message, len(e.Records))
	for i, r := range e.Records {
		if r.MessageID == "" {
			return nil
		}
		receives, _ := strconv.Atoi(r.System.ApproximateReceiveCount)
		sent, _ := strconv.ParseInt(r.System.SentTimestamp, 10, 64)
		messages[i] = queue.Message{
			ID: r.MessageID, Receipt: r.ReceiptHandle, Body: r.Body, Attributes: r.Attributes,
			Queue: queue.NameOf(r.Queue), Source: queue.NameOf(cmp.Or(r.System.DeadLetterQueueSourceArn, r.Queue)),
			Receives: max(receives, 1), SentAt: time.UnixMilli(sent),
		}
	}
	return messages
}

// Batch is an SQS batch that has been worked through.
type Batch struct {
	// Done may be deleted, and Kept must not be.
	Done, Kept []queue.Message
}

// Work gives each message to handle, all at once. handle reports whether its message may be deleted.
func (f Function) Work(ctx context.Context, messages []queue.Message, handle func(context.Context, queue.Message) bool) (b Batch, err error) {
	if len(messages) > 0 && queue.IsFIFO(messages[0].Queue) {
		return b, fmt.Errorf("queue %s: %w", messages[0].Queue, queue.ErrFIFO)
	}
	done := make([]bool, len(messages))
	_ = fanout.Each(len(messages), len(messages), func(i int) error {
		defer func() {
			if value := recover(); value != nil {
				f.Logger.ErrorContext(ctx, "a message caused a panic", "messageId", messages[i].ID, "panic", value, "stack", string(debug.Stack()))
			}
		}()
		done[i] = handle(ctx, messages[i])
		return nil
	})
	for i, m := range messages {
		if done[i] {
			b.Done = append(b.Done, m)
		} else {
			b.Kept = append(b.Kept, m)
		}
	}
	return b, nil
}

// Response tells Lambda which messages to keep. The event source mapping must have ReportBatchItemFailures.
func (b Batch) Response() []byte {
	type item struct {
		ID string `json:"itemIdentifier"`
	}
	failures := make([]item, len(b.Kept))
	for i, m := range b.Kept {
		failures[i].ID = m.ID
	}
	return text.MustJSON(map[string][]item{"batchItemFailures": failures})
}
