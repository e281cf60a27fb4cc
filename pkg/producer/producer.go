// Package producer enqueues jobs. It needs only the right to send to the job queue.
package producer

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/shunt/shunt/pkg/internal/clock"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/job"
)

// parallel is how many batches are in flight. It is within the ten connections that the SDK keeps.
const parallel = 8

// Producer sends jobs to one queue. It is safe for concurrent use.
type Producer struct{ queue queue.Queue }

// New returns a producer for a stack's QueueUrl.
func New(client *sqs.Client, queueURL string) *Producer {
	return &Producer{queue.Queue{API: client, URL: queueURL, Clock: clock.System{}}}
}

// Enqueue sends one job, and returns its id, which is random if the message has none. After an error the job may still
// have been sent; sending it again with the id that was returned is safe.
func (p *Producer) Enqueue(ctx context.Context, m job.Message) (string, error) {
	id, message, err := p.prepare(m)
	if err != nil {
		return id, err
	}
	return id, p.queue.Send(ctx, message)
}

// EnqueueAll sends many jobs in batches, and returns their ids in order. If any message is bad, nothing is sent. If
// some could not be sent, the error is a [*PartialError].
func (p *Producer) EnqueueAll(ctx context.Context, jobs []job.Message) ([]string, error) {
	ids, messages := make([]string, len(jobs)), make([]queue.Message, len(jobs))
	for i, m := range jobs {
		var err error
		if ids[i], messages[i], err = p.prepare(m); err != nil {
			return nil, fmt.Errorf("job %d of %d: %w; nothing was sent", i+1, len(jobs), err)
		}
	}
	var partial PartialError
	for i, err := range p.queue.SendAll(ctx, messages, parallel) {
		if err != nil {
			m := jobs[i]
			m.ID = ids[i]
			partial.Unsent = append(partial.Unsent, Unsent{i, m, err})
		}
	}
	if len(partial.Unsent) > 0 {
		return ids, &partial
	}
	return ids, nil
}

// Check returns the error that Enqueue would give m without sending it.
func Check(m job.Message) error {
	_, _, err := new(Producer).prepare(m)
	return err
}

func (p *Producer) prepare(m job.Message) (string, queue.Message, error) {
	if queue.IsFIFO(p.queue.URL) {
		return m.ID, queue.Message{}, queue.ErrFIFO
	}
	// With an id of its own, a send that the SDK repeats is a duplicate, and not a second job.
	if m.ID == "" {
		m.ID = rand.Text()
	}
	body, err := m.Encode()
	if len(body) > job.MaxQueuedBytes {
		err = fmt.Errorf("the message has %d bytes, and SQS's limit is %d", len(body), job.MaxQueuedBytes)
	}
	return m.ID, queue.Message{Body: body}, err
}

// PartialError lists the jobs that EnqueueAll could not send. All others were sent.
type PartialError struct{ Unsent []Unsent }

// Unsent is a job that may not have reached the queue. Its Message has its id, so sending it again is safe.
type Unsent struct {
	Index   int
	Message job.Message
	Err     error
}

// Error counts the jobs that were not sent, and names the first.
func (e *PartialError) Error() string {
	return fmt.Sprintf("%d of the jobs could not be sent; the first is %q: %v", len(e.Unsent), e.Unsent[0].Message.ID, e.Unsent[0].Err)
}

// Unwrap returns the error of the first job that was not sent.
func (e *PartialError) Unwrap() error { return e.Unsent[0].Err }
