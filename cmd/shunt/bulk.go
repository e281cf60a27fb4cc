package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/shunt/shunt/cmd/shunt/internal/advice"
	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/cmd/shunt/internal/jobfile"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
)

// bulk is a requeue, a discard or a cancel: from the command line to a plan that has been agreed to.
type bulk struct {
	*app
	action admin.Action
	past   string // the action's past tense

	selection       admin.Selection
	apply           admin.ApplyOptions
	dryRun, yes     bool
	sample          int
	timeout         time.Duration
	inputFile       string
	keepCheckpoints bool

	named   bool // the jobs were named by their ids
	matched int  // the jobs that were chosen, of which a sample is a part
	input   json.RawMessage
}

func (b *bulk) do(ctx context.Context, args []string) error {
	b.named = len(args) > 0
	if err := b.check(args); err != nil {
		return wrongUse{err}
	}
	if err := b.read(args); err != nil {
		return wrongUse{err}
	}
	stack, err := b.connect(ctx)
	if err != nil {
		return err
	}
	plan, err := stack.Preview(ctx, b.action, b.selection)
	if err != nil {
		return err
	}
	if b.input != nil && plan.Count > 0 {
		if err := jobfile.CheckInput(b.input, plan.Sample[0].Train); err != nil {
			return wrongUse{advice.With(fmt.Errorf("%s: %w", b.inputFile, err), "The file holds the input alone.")}
		}
	}
	if b.matched = plan.Count; b.sample > 0 {
		sample, _ := plan.Split(b.sample)
		if sample.Sample, err = stack.Examples(ctx, sample); err != nil {
			return err
		}
		sample.Refused, plan = plan.Refused, sample
	}
	if b.dryRun {
		if b.json {
			b.out.JSON(plan)
		} else {
			b.printPlan(b.out, plan, stack.Name)
		}
		return b.refuse(plan.Refused)
	}
	if !b.named {
		b.printPlan(b.err, plan, stack.Name)
		switch {
		case plan.Count == 0 && !b.json:
			return nil
		case plan.Count > 0 && !b.yes && !b.confirm(plan):
			return errors.New("nothing was changed")
		}
	}
	return b.carryOut(ctx, stack.Client, plan)
}

func (b *bulk) check(args []string) error {
	filtered := b.selection.Filter != admin.Filter{}
	switch {
	case b.named && (filtered || b.selection.All || b.selection.Limit > 0):
		return errors.New("give either ids or a filter, not both")
	case !b.named && !filtered && !b.selection.All:
		return advice.With(errors.New("no jobs are chosen"), "Give their ids, a filter such as --reason or --train, or --all.")
	case b.inputFile != "" && (len(args) != 1 || args[0] == "-" || b.sample > 0):
		return errors.New("--input is for one job: give its id, and no --sample")
	case b.keepCheckpoints && (b.inputFile == "" || b.apply.Fresh):
		return errors.New("--keep-checkpoints goes with --input, in place of --fresh; any other requeue keeps them anyway")
	case !b.named && !b.dryRun && !b.yes && (!term.IsTerminal(int(b.in.Fd())) || !b.err.Terminal):
		return advice.With(fmt.Errorf("there is no terminal on which to confirm this %s", b.action),
			"See what it would do with --dry-run, and do it with --yes.")
	}
	return b.selection.Filter.Validate()
}

// read reads the new input, and the ids that are on standard input.
func (b *bulk) read(args []string) error {
	if b.inputFile != "" {
		file, err := jobfile.Open(b.inputFile, b.in)
		if err != nil {
			return err
		}
		defer file.Close()
		if b.input, err = file.Value(); err != nil {
			return err
		}
	}
	for _, id := range args {
		if err := job.CheckID(id); err != nil {
			return err
		}
		if id != "-" {
			b.selection.IDs = append(b.selection.IDs, id)
		}
	}
	if !slices.Contains(args, "-") {
		return nil
	}
	lines := bufio.NewScanner(jobfile.Decode(b.in))
	for n := 1; lines.Scan(); n++ {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		id, err := console.ParseID(lines.Text())
		if err = cmp.Or(err, job.CheckID(id)); err != nil {
			return fmt.Errorf("stdin:%d: not an id: %w", n, err)
		}
		b.selection.IDs = append(b.selection.IDs, id)
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("reading ids from stdin: %w", err)
	}
	return nil
}

// extent says how many of the plan's jobs the action is for.
func (b *bulk) extent(plan *admin.Plan) string {
	if plan.Count < b.matched {
		return fmt.Sprintf("a sample of %s of %s", english.Number(plan.Count), english.Count(b.matched, "job"))
	}
	return english.Count(plan.Count, "job")
}

func (b *bulk) printPlan(out *console.Stream, plan *admin.Plan, stack string) {
	switch {
	case plan.Count > 0 || b.named:
		out.Printf("To %s on %s: %s.\n", b.action, stack, console.Bold.Of(b.extent(plan)))
	case len(plan.NeedInspection) > 0:
		out.Printf("Nothing to %s on %s: every job that matches is left out.\n", b.action, stack)
	default:
		out.Printf("Nothing to %s on %s: no job that it applies to matches.\n", b.action, stack)
	}
	if len(plan.ByReason) > 0 {
		out.Printf("  By reason: %s\n", tally(plan.ByReason))
	}
	if plan.Count > 0 {
		out.Printf("  By train:  %s\n", tally(plan.ByTrain))
	}
	if len(plan.NeedInspection) > 0 {
		out.Printf("  %s %s. They need inspection, and then --inspected.\n", console.Yellow.Of("Left out: "), tally(plan.NeedInspection))
	}
	if b.apply.Fresh && plan.Count > 0 {
		out.Printf("  %s\n", console.Yellow.Of("Their checkpoints and idempotency keys are dropped, so work that was done is done again."))
	}
	if b.apply.Rate > 0 && b.sample == 0 && plan.Count > 0 {
		out.Printf("  At %g a second, it takes %s.\n", b.apply.Rate, english.Span(time.Duration(float64(plan.Count)/b.apply.Rate*float64(time.Second))))
	}
	if len(plan.Sample) > 0 {
		out.Printf("\n")
		table := jobTable{stream: out, indent: "  "}
		for _, s := range plan.Sample {
			table.add(s)
		}
		table.flush()
		if rest := plan.Count - len(plan.Sample); rest > 0 {
			out.Printf("  and %s more\n", english.Number(rest))
		}
		out.Printf("\n")
	}
}

func (b *bulk) confirm(plan *admin.Plan) bool {
	b.err.Printf("Really %s %s? [y/N] ", b.action, b.extent(plan))
	answer, _ := bufio.NewReader(b.in).ReadString('\n') // no answer is a no
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
