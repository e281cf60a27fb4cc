package admin

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/text"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
)

// maxSubmittedBytes leaves room for the claim in the request to a worker.
const maxSubmittedBytes = wire.MaxPayloadBytes - 4<<10

// Submit records a job, and then sends only a reference to it. Unlike one that is enqueued, the job can be looked up at
// once, and may be almost as large as Lambda's 6 MiB. It costs two writes more. A duplicate changes nothing.
func (c *Client) Submit(ctx context.Context, m job.Message) (job.Summary, error) {
	if m.ID == "" {
		m.ID = rand.Text()
	}
	body, err := encode(m)
	if err != nil {
		return job.Summary{}, err
	}
	return done(c.engine.Submit(ctx, m, body, c.operator))
}

func encode(m job.Message) ([]byte, error) {
	body, err := m.Encode()
	if err != nil {
		return nil, invalid("job: %v", err)
	}
	if len(body) > maxSubmittedBytes {
		return nil, invalid("job: it has %d bytes, and the limit is %d", len(body), maxSubmittedBytes)
	}
	return body, nil
}

func done(r decide.Record, err error) (job.Summary, error) { return summarize(&r), err }

// Cancel stops a job. One that is waiting dies at once, and one that is running is asked to stop at its next heartbeat.
// For an id that is not in the table it leaves a mark, whose Generation is 0, for the job's first delivery to find.
// To cancel a job again is no error.
func (c *Client) Cancel(ctx context.Context, id string) (job.Summary, error) {
	if err := checkID(id); err != nil {
		return job.Summary{}, err
	}
	return done(c.engine.Cancel(ctx, id, c.operator))
}

// Discard closes a dead job, which then expires as a finished one does. Unless generation is 0, the job must be dead in
// that one, as the operator saw it. A job that is not dead, such as one already discarded, gives [ErrWrongState].
func (c *Client) Discard(ctx context.Context, id string, generation int) (job.Summary, error) {
	if err := checkID(id); err != nil {
		return job.Summary{}, err
	}
	return done(c.engine.Discard(ctx, id, generation, c.operator))
}

// RequeueOptions say how to requeue one job. The zero value runs it again as it is.
type RequeueOptions struct {
	// Inspected states that someone has looked at a job that needs it.
	Inspected bool
	// Generation refuses the requeue unless the job is dead in this one, as the operator saw it. Default: any.
	Generation int
	// Input replaces the job's. If the job has checkpoints, Fresh or KeepCheckpoints must be set with it.
	Input json.RawMessage
	// Fresh drops the checkpoints and makes new idempotency keys, so that all of the work is done again.
	Fresh bool
	// KeepCheckpoints keeps them although Input has changed, so that their work is skipped.
	KeepCheckpoints bool
}

// Requeue gives a dead job a new generation, with all its attempts and a whole lifetime. The history stays.
func (c *Client) Requeue(ctx context.Context, id string, o RequeueOptions) (job.Summary, error) {
	if err := checkID(id); err != nil {
		return job.Summary{}, err
	}
	if o.Fresh && o.KeepCheckpoints {
		return job.Summary{}, invalid("options: the checkpoints cannot be both dropped and kept")
	}
	revival := decide.Revival{Generation: o.Generation, Inspected: o.Inspected, Fresh: o.Fresh}
	if o.Input != nil {
		if err := c.edit(ctx, id, o, &revival); err != nil {
			return job.Summary{}, err
		}
	}
	var notes []string
	for _, n := range []struct {
		applies bool
		note    string
	}{{o.Inspected, "inspected"}, {o.Input != nil, "input edited"}, {o.Fresh, "fresh"}} {
		if n.applies {
			notes = append(notes, n.note)
		}
	}
	return done(c.engine.Requeue(ctx, id, revival, c.operator, strings.Join(notes, ", ")))
}

func (c *Client) edit(ctx context.Context, id string, o RequeueOptions, revival *decide.Revival) error {
	if _, err := encode(job.Message{Train: "any", ID: id, Input: o.Input}); err != nil {
		return err
	}
	revival.Input = text.MustJSON(o.Input)
	r, err := c.record(ctx, id)
	if err != nil || o.Fresh || o.KeepCheckpoints || r.State != job.Dead {
		return err
	}
	if revival.Generation == 0 {
		revival.Generation = r.Generation // so that it cannot gain a checkpoint meanwhile
	}
	checkpoints, err := c.engine.Checkpoints(ctx, &r)
	if err == nil && len(checkpoints) > 0 {
		return fmt.Errorf("%w; the first is %q", ErrCheckpoints, checkpoints[0].Name)
	}
	return err
}
