package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/shunt/shunt/pkg/internal/clock"
	"github.com/shunt/shunt/pkg/internal/fanout"
	"github.com/shunt/shunt/pkg/job"
)

const (
	maxBatch   = 10
	entryTries = 4
)

// SendAll sends messages in as few batches as SQS's limits allow, some at once. It returns each message's error.
func (q Queue) SendAll(ctx context.Context, messages []Message, parallel int) []error {
	var starts []int
	count, size := maxBatch, 0
	for i, m := range messages {
		if count == maxBatch || size+m.Size() > job.MaxQueuedBytes {
			starts, count, size = append(starts, i), 0, 0
		}
		count, size = count+1, size+m.Size()
	}
	starts = append(starts, len(messages))

	errs := make([]error, len(messages))
	_ = fanout.Each(parallel, len(starts)-1, func(n int) error {
		batch := messages[starts[n]:starts[n+1]]
		copy(errs[starts[n]:], inBatch(ctx, q, batch,
			func(id *string, m Message) types.SendMessageBatchRequestEntry {
				return types.SendMessageBatchRequestEntry{
					Id: id, MessageBody: new(string(m.Body)), MessageAttributes: m.Attributes.SDK(), DelaySeconds: seconds(min(m.Delay, maxDelay)),
				}
			},
			func(ctx context.Context, entries []types.SendMessageBatchRequestEntry) ([]types.BatchResultErrorEntry, error) {
				out, err := q.API.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: &q.URL, Entries: entries})
				if err != nil {
					return nil, err
				}
				return out.Failed, nil
			}))
		return nil
	})
	return errs
}

// Hide makes received messages come back after d, which may be zero.
func (q Queue) Hide(ctx context.Context, d time.Duration, receipts ...string) error {
	return eachBatch(ctx, q, receipts,
		func(id *string, receipt string) types.ChangeMessageVisibilityBatchRequestEntry {
			return types.ChangeMessageVisibilityBatchRequestEntry{Id: id, ReceiptHandle: &receipt, VisibilityTimeout: seconds(min(d, maxHide))}
		},
		func(ctx context.Context, entries []types.ChangeMessageVisibilityBatchRequestEntry) ([]types.BatchResultErrorEntry, error) {
			out, err := q.API.ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: &q.URL, Entries: entries})
			if err != nil {
				return nil, err
			}
			return out.Failed, nil
		})
}

// Delete deletes received messages.
func (q Queue) Delete(ctx context.Context, receipts ...string) error {
	return eachBatch(ctx, q, receipts,
		func(id *string, receipt string) types.DeleteMessageBatchRequestEntry {
			return types.DeleteMessageBatchRequestEntry{Id: id, ReceiptHandle: &receipt}
		},
		func(ctx context.Context, entries []types.DeleteMessageBatchRequestEntry) ([]types.BatchResultErrorEntry, error) {
			out, err := q.API.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: &q.URL, Entries: entries})
			if err != nil {
				return nil, err
			}
			return out.Failed, nil
		})
}

type batchCall[Entry any] func(context.Context, []Entry) ([]types.BatchResultErrorEntry, error)

func eachBatch[Entry any](ctx context.Context, q Queue, receipts []string, entry func(*string, string) Entry, call batchCall[Entry]) (first error) {
	for batch := range slices.Chunk(receipts, maxBatch) {
		first = cmp.Or(first, cmp.Or(inBatch(ctx, q, batch, entry, call)...))
	}
	return first
}

var errEntriesLeft = errors.New("some entries are to be tried again")

// inBatch makes one batch call, and returns each item's error. SQS answers 200 even if entries fail, so the SDK does not
// retry them; those that failed through no fault of the sender's are retried here.
func inBatch[Item, Entry any](ctx context.Context, q Queue, items []Item, entry func(*string, Item) Entry, call batchCall[Entry]) []error {
	errs := make([]error, len(items))
	pending := make([]int, len(items))
	for i := range pending {
		pending[i] = i
	}
	_ = clock.Retry(ctx, q.Clock, entryTries, func() error {
		entries := make([]Entry, len(pending))
		for n, i := range pending {
			entries[n] = entry(aws.String(strconv.Itoa(i)), items[i])
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		failed, err := call(ctx, entries)
		pending = slices.DeleteFunc(pending, func(i int) bool {
			errs[i] = err
			at := slices.IndexFunc(failed, func(f types.BatchResultErrorEntry) bool { return aws.ToString(f.Id) == strconv.Itoa(i) })
			if at >= 0 {
				errs[i] = fmt.Errorf("SQS refused the entry: %s: %s", aws.ToString(failed[at].Code), aws.ToString(failed[at].Message))
			}
			return at < 0 || failed[at].SenderFault
		})
		if len(pending) > 0 {
			return errEntriesLeft
		}
		return nil
	})
	return errs
}
