package admin

import (
	"context"
	"fmt"

	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/envelope"
	"github.com/shunt/shunt/pkg/internal/fastjson"
	"github.com/shunt/shunt/pkg/job"
)

func summarize(r *decide.Record) job.Summary {
	s := job.Summary{
		ID: r.ID, Train: r.Train, State: r.State, Reason: r.Reason,
		Class: r.Failure.Class, Junction: r.Failure.Junction, ErrorType: r.Failure.Type, Message: r.Failure.Message,
		Generation: r.Generation, AttemptCount: r.Attempts, NeedsInspection: r.NeedsInspection(),
		CancelRequested: r.CancelledBy != "" && !r.State.Finished(),
		CreatedAt:       r.CreatedAt, UpdatedAt: r.UpdatedAt, NotBefore: r.NotBefore,
	}
	if !r.Wake.IsZero() {
		s.HeldBy = r.Held.String()
	}
	return s
}

// Fingerprint is the same for two messages that, under one id, are duplicates. It is empty for a message whose input is
// not JSON.
func Fingerprint(m job.Message) string {
	if !fastjson.Valid(m.Input) {
		return ""
	}
	return envelope.Fingerprint(m.Train, m.Input)
}

func checkID(id string) error {
	if err := job.CheckID(id); err != nil {
		return invalid("id: %v", err)
	}
	return nil
}

func (c *Client) record(ctx context.Context, id string) (decide.Record, error) {
	if err := checkID(id); err != nil {
		return decide.Record{}, err
	}
	r, err := c.engine.Get(ctx, id)
	if now := c.engine.Clock.Now(); err == nil && !r.Exists(now) && !r.IsMark(now) {
		err = fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return r, err
}

// Status returns where a job stands, with one read.
func (c *Client) Status(ctx context.Context, id string) (job.Summary, error) {
	r, err := c.record(ctx, id)
	return summarize(&r), err
}

// Get returns all that is recorded of a job.
func (c *Client) Get(ctx context.Context, id string) (job.Job, error) {
	r, err := c.record(ctx, id)
	if err != nil {
		return job.Job{}, err
	}
	j := job.Job{Summary: summarize(&r), Actions: r.Actions}
	if j.Input, err = c.engine.Input(ctx, &r); err != nil {
		return j, err
	}
	if r.Unreadable {
		original, err := c.engine.Original(ctx, &r)
		if err != nil {
			return j, err
		}
		j.Body = string(original.Body)
	}
	if j.Output, err = c.engine.Load(ctx, &r, r.Output); err != nil {
		return j, err
	}
	if j.Attempts, err = c.engine.History(ctx, &r); err != nil {
		return j, err
	}
	j.Checkpoints, err = c.engine.Checkpoints(ctx, &r)
	return j, err
}
