package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shunt/shunt/pkg/job"
)

// Wait polls until a job has succeeded, died or been discarded. It also waits for a job that is not in the table yet,
// and for one that is Failed.
func (c *Client) Wait(ctx context.Context, id string) (job.Summary, error) {
	return c.WaitFor(ctx, id, "")
}

// WaitFor is [Client.Wait] for the job of the message that has this [Fingerprint]. It returns [ErrIDTaken] as soon as
// another job has the id, since that one's success would not be the message's.
func (c *Client) WaitFor(ctx context.Context, id, fingerprint string) (job.Summary, error) {
	return c.poll(ctx, id, fingerprint, func(s job.Summary) bool { return s.State.Finished() })
}

// poll returns the job as it last saw it, even if ctx ends first. An empty fingerprint is any.
func (c *Client) poll(ctx context.Context, id, fingerprint string, done func(job.Summary) bool) (job.Summary, error) {
	last := job.Summary{ID: id}
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		switch r, err := c.record(ctx, id); {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			return last, err
		case fingerprint != "" && r.Generation > 0 && r.Fingerprint != fingerprint:
			return last, fmt.Errorf("%w: %q", ErrIDTaken, id)
		default:
			if last = summarize(&r); done(last) {
				return last, nil
			}
		}
		if err := c.engine.Clock.Sleep(ctx, pause); err != nil {
			return last, err
		}
	}
}
