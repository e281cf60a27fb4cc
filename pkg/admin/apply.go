package admin

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/time/rate"

	"github.com/shunt/shunt/pkg/internal/fanout"
	"github.com/shunt/shunt/pkg/job"
)

// ApplyOptions say how to carry a plan out. The zero value is the defaults.
type ApplyOptions struct {
	// Rate is the most jobs a second. Default: no limit.
	Rate float64
	// Fresh is RequeueOptions.Fresh for every job.
	Fresh bool
	// Progress is told of each job, one call at a time: as it now stands, or with the error that it met.
	Progress func(s job.Summary, err error)
}

// Report is what became of a plan.
type Report struct {
	Done int `json:"done"`
	// Skipped jobs had changed since the preview, so that the action no longer applied.
	Skipped int `json:"skipped"`
	// Failed jobs met an error.
	Failed int `json:"failed"`
	// Remaining jobs were not reached.
	Remaining int `json:"remaining"`
	// Refusals are the first few of the skipped and failed jobs.
	Refusals []Refusal `json:"refusals,omitempty"`
}

const (
	keptRefusals = 20
	// maxFailures stops a run against a stack that is out of reach.
	maxFailures = 50
)

// Apply carries a plan out. If ctx ends, the jobs in hand are finished first. Each job changes in one write, so a run
// that was cut short is safely repeated from a new preview. The error is ctx's, or the first that a job met.
func (c *Client) Apply(ctx context.Context, plan *Plan, o ApplyOptions) (Report, error) {
	if !(o.Rate >= 0) {
		return Report{}, invalid("rate %v: it must not be negative", o.Rate)
	}
	if plan.Count != len(plan.targets) {
		return Report{}, invalid("plan: it must be as Preview or Split made it")
	}
	pace := rate.NewLimiter(cmp.Or(rate.Limit(o.Rate), rate.Inf), 1)
	paced, stop := context.WithCancel(ctx)
	defer stop()

	report := Report{Remaining: plan.Count}
	var mu sync.Mutex
	var firstErr error
	unreached := fanout.Each(parallel, plan.Count, func(i int) error {
		if err := pace.Wait(paced); err != nil {
			return err
		}
		t := plan.targets[i]
		s, err := c.act(context.WithoutCancel(ctx), plan, t, o.Fresh)
		s.ID = t.id

		mu.Lock()
		defer mu.Unlock()
		switch report.Remaining--; {
		case err == nil:
			report.Done++
		case isRefusal(err):
			report.Skipped++
		default:
			firstErr = cmp.Or(firstErr, err)
			if report.Failed++; report.Failed == maxFailures {
				stop()
			}
		}
		if err != nil && len(report.Refusals) < keptRefusals {
			report.Refusals = append(report.Refusals, refusal(t.id, err))
		}
		if o.Progress != nil {
			o.Progress(s, err)
		}
		return nil
	})
	return report, cmp.Or(firstErr, unreached)
}

func (c *Client) act(ctx context.Context, plan *Plan, t target, fresh bool) (job.Summary, error) {
	switch plan.Action {
	case Requeue:
		return c.Requeue(ctx, t.id, RequeueOptions{Inspected: plan.inspected, Generation: t.generation, Fresh: fresh})
	case Discard:
		return c.Discard(ctx, t.id, t.generation)
	default:
		return c.Cancel(ctx, t.id)
	}
}

// Fared tells how the jobs of a requeue that has been applied fared: it waits until each has finished, failed an attempt
// or been held. When ctx ends it stops waiting, and returns them as they stand.
func (c *Client) Fared(ctx context.Context, plan *Plan) ([]job.Summary, error) {
	jobs := make([]job.Summary, len(plan.targets))
	err := fanout.Each(parallel, len(jobs), func(i int) (err error) {
		id := plan.targets[i].id
		jobs[i], err = c.poll(ctx, id, "", func(s job.Summary) bool {
			return s.State.Finished() || s.State == job.Waiting && (s.Message != "" || s.HeldBy != "")
		})
		if err != nil && ctx.Err() != nil {
			jobs[i], err = c.Status(context.WithoutCancel(ctx), id)
		}
		return err
	})
	return jobs, err
}

// FailedAgain reports whether a job from [Client.Fared] has failed since its requeue, even if it has attempts left.
func FailedAgain(s job.Summary) bool { return s.Message != "" && s.Reason != job.Cancelled }
