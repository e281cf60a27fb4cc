package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/shunt/shunt/pkg/internal/fanout"
	"github.com/shunt/shunt/pkg/job"
)

// Action is something that can be done to many jobs.
type Action string

// The actions.
const (
	Requeue Action = "requeue"
	Discard Action = "discard"
	Cancel  Action = "cancel"
)

func (a Action) states() []job.State {
	if a == Cancel {
		return []job.State{job.Waiting, job.Running, job.Failed}
	}
	return []job.State{job.Dead}
}

// Selection chooses the jobs for an action: by their IDs or by a Filter, and never by both. The zero value chooses no
// job, so a list of ids that happens to be empty does nothing.
type Selection struct {
	IDs    []string
	Filter Filter
	// All lets a Filter that is empty choose every job.
	All bool
	// Limit takes only the newest that match the filter. Default: all.
	Limit int
	// Inspected lets a requeue take the jobs that need inspection.
	Inspected bool
}

// Plan is a preview of an action. [Client.Apply] acts on exactly these jobs, as they were when it was made, and not on
// any that has died since. Its JSON is a report, and cannot be applied.
type Plan struct {
	Action   Action             `json:"action"`
	Count    int                `json:"count"`
	ByReason map[job.Reason]int `json:"byReason"`
	ByTrain  map[string]int     `json:"byTrain"`
	// Sample is the first few.
	Sample []job.Summary `json:"sample"`
	// NeedInspection counts, by reason, the jobs that are left out for that.
	NeedInspection map[job.Reason]int `json:"needInspection"`
	// Refused are the jobs that were named by their ids, and are left out.
	Refused []Refusal `json:"refused,omitempty"`
	// Already counts the jobs that were named for a discard or a cancel, and have had it.
	Already int `json:"already,omitempty"`

	inspected bool
	targets   []target
}

// Refusal is a job that an action was not done to.
type Refusal struct {
	ID  string `json:"id"`
	Why string `json:"why"`
	Err error  `json:"-"`
}

func refusal(id string, err error) Refusal { return Refusal{id, err.Error(), err} }

// target is all that is kept of a job, so that a plan for very many stays small.
type target struct {
	id, train  string
	reason     job.Reason
	generation int
}

const (
	sampleSize = 5
	parallel   = 16
)

func newPlan(action Action, inspected bool) *Plan {
	return &Plan{
		Action: action, ByReason: map[job.Reason]int{}, ByTrain: map[string]int{}, Sample: []job.Summary{},
		NeedInspection: map[job.Reason]int{}, inspected: inspected,
	}
}

func (p *Plan) add(t target) {
	p.targets, p.Count = append(p.targets, t), p.Count+1
	p.ByTrain[t.train]++
	if t.reason != "" {
		p.ByReason[t.reason]++
	}
}

// consider adds a job to the plan, or says why not.
func (p *Plan) consider(s job.Summary) error {
	if p.Action == Requeue && s.State == job.Failed {
		return fmt.Errorf("%w: the job is Failed, so its caller owns the retry: call the invoker again, or redrive the workflow", ErrWrongState)
	}
	if !slices.Contains(p.Action.states(), s.State) {
		return fmt.Errorf("%w: the job is %s", ErrWrongState, s.State)
	}
	if p.Action == Requeue && s.NeedsInspection && !p.inspected {
		p.NeedInspection[s.Reason]++
		return fmt.Errorf("%w: the job died as %s", ErrNeedsInspection, s.Reason)
	}
	p.take(s)
	return nil
}

func (p *Plan) take(s job.Summary) {
	if p.add(target{s.ID, s.Train, s.Reason, s.Generation}); len(p.Sample) < sampleSize {
		p.Sample = append(p.Sample, s)
	}
}

// Preview says what an action would do, and changes nothing.
func (c *Client) Preview(ctx context.Context, action Action, s Selection) (*Plan, error) {
	if action != Requeue && action != Discard && action != Cancel {
		return nil, invalid("action %q", action)
	}
	plan, filtered := newPlan(action, s.Inspected), s.All || s.Filter != Filter{}
	if filtered && s.IDs != nil {
		return nil, invalid("selection: it has both ids and a filter")
	}
	if !filtered {
		return plan, c.previewIDs(ctx, plan, s.IDs)
	}
	if s.Filter.Validate() == nil && len(s.Filter.families(action.states())) == 0 {
		return nil, invalid("filter: %s applies only to jobs that are %v", action, action.states())
	}
	seen := map[string]bool{} // a job that changes while the index is read may be met twice
	for entry, err := range c.list(ctx, s.Filter, action.states(), "", surveyPage) {
		if err != nil {
			return nil, err
		}
		if !seen[entry.Entry.ID] {
			seen[entry.Entry.ID] = true
			_ = plan.consider(entry.Entry) // what it leaves out, it counts
		}
		if s.Limit > 0 && plan.Count == s.Limit {
			break
		}
	}
	return plan, nil
}

func (c *Client) previewIDs(ctx context.Context, plan *Plan, ids []string) error {
	seen := map[string]bool{}
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) (twice bool) {
		twice, seen[id] = seen[id], true
		return twice
	})
	for page := range slices.Chunk(ids, surveyPage) {
		jobs, errs := make([]job.Summary, len(page)), make([]error, len(page))
		err := fanout.Each(parallel, len(page), func(i int) error {
			if jobs[i], errs[i] = c.Status(ctx, page[i]); isRefusal(errs[i]) {
				return nil
			}
			return errs[i]
		})
		if err != nil {
			return err
		}
		for i, id := range page {
			switch {
			case plan.Action == Cancel && errors.Is(errs[i], ErrNotFound):
				plan.take(job.Summary{ID: id}) // it may be in the queue
				continue
			case errs[i] != nil:
			case plan.Action == Cancel && jobs[i].Reason == job.Cancelled, plan.Action == Discard && jobs[i].State == job.Discarded:
				plan.Already++
			default:
				errs[i] = plan.consider(jobs[i])
			}
			if errs[i] != nil {
				plan.Refused = append(plan.Refused, refusal(id, errs[i]))
			}
		}
	}
	return nil
}

func isRefusal(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrWrongState) || errors.Is(err, ErrNeedsInspection) || errors.Is(err, ErrInvalid)
}

// Split returns a plan for n of the jobs, and one for the rest. It takes those that have been requeued least, so that a
// job which spoilt one sample is not in the next, and spreads them evenly. [Client.Examples] shows which it took.
func (p *Plan) Split(n int) (sample, rest *Plan) {
	sample, rest = newPlan(p.Action, p.inspected), newPlan(p.Action, p.inspected)
	sample.NeedInspection, rest.NeedInspection = maps.Clone(p.NeedInspection), maps.Clone(p.NeedInspection)
	generations := map[int][]int{}
	for i, t := range p.targets {
		generations[t.generation] = append(generations[t.generation], i)
	}
	taken := make([]bool, len(p.targets))
	for _, generation := range slices.Sorted(maps.Keys(generations)) {
		peers := generations[generation]
		stretches := min(n, len(peers))
		for k := range stretches {
			taken[peers[(2*k+1)*len(peers)/(2*stretches)]] = true // the middle of each
		}
		n -= stretches
	}
	for i, t := range p.targets {
		part := rest
		if taken[i] {
			part = sample
		}
		if part.add(t); i < len(p.Sample) {
			part.Sample = append(part.Sample, p.Sample[i])
		}
	}
	return sample, rest
}

// Examples reads the first few jobs of a plan. A part from [Plan.Split] may have none of them in its Sample.
func (c *Client) Examples(ctx context.Context, plan *Plan) ([]job.Summary, error) {
	jobs := make([]job.Summary, min(len(plan.targets), sampleSize))
	err := fanout.Each(parallel, len(jobs), func(i int) (err error) {
		jobs[i], err = c.Status(ctx, plan.targets[i].id)
		return err
	})
	return jobs, err
}
