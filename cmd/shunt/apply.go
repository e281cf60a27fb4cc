package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shunt/shunt/cmd/shunt/internal/advice"
	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/counted"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
)

// result is what became of an action.
type result struct {
	Action admin.Action `json:"action"`
	admin.Report
	Already int `json:"already"`
	// Unseen are the cancels among Done of ids that no job has yet.
	Unseen         int                `json:"unseen,omitempty"`
	NeedInspection map[job.Reason]int `json:"needInspection,omitempty"`
	// Fared are the jobs of a sample.
	Fared []job.Summary `json:"fared,omitempty"`
}

func (b *bulk) carryOut(ctx context.Context, client *admin.Client, plan *admin.Plan) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	var stopping, unseen int // cancels that have yet to take effect
	refused := slices.Clone(plan.Refused)
	progress := b.err.Progress(b.past, plan.Count)
	b.apply.Progress = func(s job.Summary, err error) {
		switch progress.Add(1); {
		case err != nil && b.named:
			refused = append(refused, admin.Refusal{ID: s.ID, Why: err.Error(), Err: err})
		case err == nil && s.CancelRequested && s.Generation == 0:
			unseen++
		case err == nil && s.CancelRequested:
			stopping++
		}
	}
	report, err := b.applyPlan(ctx, client, plan)
	progress.End()

	r := result{Action: b.action, Report: report, Already: plan.Already, Unseen: unseen, NeedInspection: plan.NeedInspection}
	if b.named {
		r.Skipped, r.Refusals = r.Skipped+len(plan.Refused), refused
	}
	if !b.json {
		b.printResult(r, stopping)
	}
	if err == nil && b.sample > 0 && r.Done > 0 {
		r.Fared, err = b.follow(ctx, client, plan, b.matched-plan.Count)
	} else if err != nil && b.input == nil {
		if ctx.Err() != nil && r.Failed == 0 {
			err = errInterrupted
		}
		err = advice.With(err, "Run the command again for the rest.")
	}
	if b.json {
		b.out.JSON(r)
	}
	return errors.Join(b.refuse(refused), err)
}

func (b *bulk) applyPlan(ctx context.Context, client *admin.Client, plan *admin.Plan) (admin.Report, error) {
	if b.input == nil || plan.Count == 0 {
		return client.Apply(ctx, plan, b.apply)
	}
	seen := plan.Sample[0]
	_, err := client.Requeue(context.WithoutCancel(ctx), seen.ID, admin.RequeueOptions{
		Inspected: b.selection.Inspected, Generation: seen.Generation,
		Input: b.input, Fresh: b.apply.Fresh, KeepCheckpoints: b.keepCheckpoints,
	})
	switch {
	case errors.Is(err, admin.ErrCheckpoints):
		return admin.Report{Skipped: 1}, advice.With(err, "Add --keep-checkpoints to skip the work that they saved, or --fresh to do it again.")
	case err != nil:
		return admin.Report{Failed: 1}, err
	}
	return admin.Report{Done: 1}, nil
}

func (b *bulk) printResult(r result, stopping int) {
	if r.Unseen == 0 || r.Done > r.Unseen {
		b.out.Printf("%s %s.\n", b.past, english.Count(r.Done-r.Unseen, "job"))
	}
	note := func(n int, what string) {
		if n > 0 {
			b.out.Printf("  %s %s\n", english.Number(n), what)
		}
	}
	note(stopping, "running, and asked to stop")
	note(r.Already, strings.ToLower(b.past)+" already")
	if !b.named {
		note(counted.Sum(r.NeedInspection), "left out for inspection")
		note(r.Skipped, "skipped, having changed since the preview")
	}
	note(r.Failed, "failed")
	note(r.Remaining, "not reached")
	if r.Unseen > 0 {
		b.out.Printf("No job is recorded under %s. Check the spelling; a job that is still in the queue is cancelled when it arrives.\n",
			english.Count(r.Unseen, "id"))
	}
}

// follow reports how a sample fares, and fails unless all of it succeeds.
func (b *bulk) follow(ctx context.Context, client *admin.Client, sample *admin.Plan, rest int) ([]job.Summary, error) {
	b.err.Printf("Waiting up to %s to see how they fare.\n", english.Span(b.timeout))
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	jobs, err := client.Fared(ctx, sample)
	if err != nil {
		return nil, fmt.Errorf("the sample was requeued, and cannot be followed: %w", err)
	}
	table, succeeded, failed := jobTable{stream: b.out, indent: "  "}, 0, 0
	for _, s := range jobs {
		if s.State == job.Succeeded {
			succeeded++
		} else if admin.FailedAgain(s) {
			s.Junction, s.Message = "", "failed again: "+at(s.Junction, s.Message)
			failed++
		}
		if !b.json {
			table.add(s)
		}
	}
	table.flush()
	if succeeded < len(jobs) {
		err := fmt.Errorf("%d of the sample of %d succeeded", succeeded, len(jobs))
		if failed > 0 {
			err = fmt.Errorf("%w, and %d failed again", err, failed)
		}
		return jobs, advice.With(err, "See why with %s before you requeue more.", b.suggest("show ID"))
	}
	b.err.Printf("The whole sample %s.", console.Green.Of("succeeded"))
	if rest > 0 {
		b.err.Printf(" For the other %s, leave out --sample, and set a pace with --rate.", english.Number(rest))
	}
	b.err.Printf("\n")
	return jobs, nil
}

// refuse lists the named jobs that were left alone, and returns an error if there are any.
func (b *bulk) refuse(refused []admin.Refusal) error {
	if len(refused) == 0 {
		return nil
	}
	for _, r := range refused {
		b.err.Printf("%s: %s\n", console.ID(r.ID), r.Why)
	}
	err := fmt.Errorf("cannot %s %s", b.action, english.Count(len(refused), "job"))
	if slices.ContainsFunc(refused, func(r admin.Refusal) bool { return errors.Is(r.Err, admin.ErrNeedsInspection) }) {
		return advice.With(err, "Look at each with %s. If it is safe to run again, add --inspected.", b.suggest("show ID"))
	}
	return err
}
