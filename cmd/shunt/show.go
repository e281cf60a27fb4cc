package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shunt/shunt/cmd/shunt/internal/advice"
	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
)

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show one job, with every attempt",
		Long:  "Show one job: its input, its output, its checkpoints, every attempt of every generation, and who did what to it.",
		Example: `  shunt show place-order-1042
  shunt show place-order-1042 --json | jq .input`,
		Args: operands(1, 1, "the id of one job"),
		RunE: a.run(func(ctx context.Context, args []string) error {
			stack, err := a.connect(ctx)
			if err != nil {
				return err
			}
			j, err := stack.Get(ctx, args[0])
			switch {
			case errors.Is(err, admin.ErrNotFound):
				return advice.With(err, "A job appears once it has left the queue, and a finished one expires. A message that could not be read "+
					"is dead under SQS's id for it. %s shows those that are there.",
					a.suggest("list"))
			case err != nil:
				return err
			case a.json:
				j.Attempts = append([]job.Attempt{}, j.Attempts...) // never null
				a.out.JSON(j)
			default:
				printJob(a.out, j)
			}
			return nil
		}),
	}
}

func printJob(out *console.Stream, j job.Job) {
	printSummary(out, j.Summary)
	printValue(out, "Input", j.Input)
	if j.Input == nil && j.State == job.Succeeded {
		heading(out, "Input")
		out.Printf("  %s\n", console.Dim.Of("Not kept, since the job succeeded at once. The policy KeepInput keeps it."))
	}
	if j.Body != "" {
		heading(out, "Message, which could not be read")
		out.Block("  ", abridge(j.Body))
	}
	printValue(out, "Output", j.Output)
	for _, c := range j.Checkpoints {
		printValue(out, fmt.Sprintf("Checkpoint %s, saved %s", c.Name, console.Time(c.SavedAt)), c.Output)
	}
	for i, attempt := range j.Attempts {
		if i == 0 || attempt.Generation != j.Attempts[i-1].Generation {
			heading(out, fmt.Sprintf("Attempts of generation %d", attempt.Generation))
		}
		printAttempt(out, attempt)
	}
	if len(j.Actions) > 0 {
		heading(out, "Actions")
		table := out.Table("  ")
		for _, action := range j.Actions {
			table.Row(console.Time(action.At), action.Kind, "by "+action.By, action.Note)
		}
		table.Flush()
	}
}

func heading(out *console.Stream, title string) { out.Printf("\n%s\n", console.Bold.Of(title)) }

func printSummary(out *console.Stream, s job.Summary) {
	table := out.Table("")
	row := func(applies bool, name string, value any) {
		if applies {
			table.Row(console.Dim.Of(name), value)
		}
	}
	row(true, "Job", console.Bold.Of(console.ID(s.ID)))
	row(s.Train != "", "Train", s.Train)
	if s.Generation == 0 {
		row(true, "State", "No job has this id yet. If one arrives, it is cancelled.")
		table.Flush()
		return
	}
	row(true, "State", stateText(s.State))
	row(s.Reason != "", "Reason", fmt.Sprintf("%s. %s", s.Reason, s.Reason.Meaning()))
	row(s.State == job.Dead, "Response", s.Reason.Advice())
	row(s.NeedsInspection, "", "It needs inspection: a requeue takes --inspected.")
	row(s.Class != "", "Class", s.Class)
	row(s.Message != "", "Error", at(s.Junction, s.Message))
	row(s.CancelRequested, "Cancel", "requested")
	row(s.HeldBy != "", "Held by", s.HeldBy)
	row(s.State == job.Waiting && !s.NotBefore.IsZero(), "Due", moment(s.NotBefore))
	row(true, "Generation", fmt.Sprint(s.Generation))
	row(true, "Created", moment(s.CreatedAt))
	row(true, "Changed", moment(s.UpdatedAt))
	table.Flush()
}

func moment(t time.Time) string { return console.Time(t) + " (" + english.Ago(t) + ")" }

func printAttempt(out *console.Stream, attempt job.Attempt) {
	const indent = "      "
	outcome := console.Red.Of(attempt.Outcome)
	if attempt.Outcome == job.OutcomeSucceeded {
		outcome = console.Green.Of(attempt.Outcome)
	}
	var facts []string
	note := func(applies bool, fact string) {
		if applies {
			facts = append(facts, fact)
		}
	}
	note(attempt.Class != "", string(attempt.Class))
	note(attempt.Throttled, "throttled")
	note(attempt.RetryAfterSeconds > 0, fmt.Sprintf("retry after %gs", attempt.RetryAfterSeconds))
	note(attempt.Junction != "", "at "+attempt.Junction)
	note(attempt.Late, "reported late")
	note(true, "took "+english.Span(attempt.EndedAt.Sub(attempt.StartedAt)))
	out.Printf("  %-3d %s  %s\n", attempt.Number, outcome, strings.Join(facts, ", "))

	if attempt.Message != "" {
		out.Block(indent, attempt.Message)
	}
	for _, branch := range attempt.Branches {
		out.Printf(indent+"branch %s, %s: %s\n", branch.Name, cmp.Or(branch.Class, "cancelled"), branch.Message)
	}
	facts = []string{console.Time(attempt.StartedAt)}
	note(attempt.ErrorType != "", attempt.ErrorType)
	note(attempt.RequestID != "", "request "+attempt.RequestID)
	out.Printf(indent+"%s\n", console.Dim.Of(strings.Join(facts, ", ")))
	if attempt.Stack != "" {
		out.Block(indent+"  ", attempt.Stack)
	}
}

// shownBytes is how much of a value is shown without --json.
const shownBytes = 4 << 10

func printValue(out *console.Stream, title string, value json.RawMessage) {
	const oneLine = 100
	if value == nil {
		return
	}
	text, err := console.Marshal(value)
	if err != nil {
		text = string(value)
	}
	var indented bytes.Buffer
	if len(text) > oneLine && len(text) <= shownBytes && json.Indent(&indented, []byte(text), "", "  ") == nil && indented.Len() <= shownBytes {
		text = indented.String()
	}
	heading(out, title)
	out.Block("  ", abridge(text))
}

func abridge(text string) string {
	if len(text) <= shownBytes {
		return text
	}
	return fmt.Sprintf("%s…\n(%s in all, which --json prints whole)", strings.ToValidUTF8(text[:shownBytes], ""), english.Count(len(text), "byte"))
}
