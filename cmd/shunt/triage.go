package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
)

func (a *app) triageCommand() *cobra.Command {
	var filter admin.Filter
	top := 10
	cmd := &cobra.Command{
		Use:   "triage",
		Short: "Group dead jobs by why they died, and say what to do",
		Long: `Group dead jobs by reason, then by train, junction and kind of error. Errors that differ only in ids and
numbers count as one. A group's key selects its jobs in list, requeue and discard.`,
		Example: `  shunt triage
  shunt triage --since 1h --train orders.place
  shunt requeue --group 3f9a01c2be --sample 5`,
		Args: noOperands,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			stack, err := a.connect(ctx)
			if err != nil {
				return err
			}
			triage, err := stack.Triage(ctx, filter)
			switch {
			case err != nil:
				return err
			case a.json:
				a.out.JSON(triage)
			default:
				a.printTriage(triage, top, filter.Since)
			}
			return nil
		}),
	}
	filterFlags(cmd, &filter, nil)
	cmd.Flags().Var(atLeast(0, &top), "top", "show the `n` largest groups of each reason; 0 shows all, as --json does")
	return cmd
}

func (a *app) printTriage(t admin.Triage, top int, since time.Time) {
	window := ""
	if !since.IsZero() {
		window = " since " + console.Time(since)
	}
	a.out.Printf("%s%s.\n", english.Count(t.Total, "dead job"), window)
	for _, reason := range t.Reasons {
		a.out.Printf("\n%s: %s", console.Red.Of(reason.Reason), console.Bold.Of(english.Count(reason.Count, "job")))
		if reason.NeedInspection > 0 {
			a.out.Printf(", %s to inspect before a requeue", english.Number(reason.NeedInspection))
		}
		a.out.Printf("\n  %s\n  %s\n\n", reason.Meaning, reason.Advice)

		shown := reason.Groups[:min(cmp.Or(top, len(reason.Groups)), len(reason.Groups))]
		table := a.out.Table("  ", "GROUP", "JOBS", "TRAIN", "JUNCTION", "LAST", "LATEST ERROR")
		for _, g := range shown {
			table.Row(console.Cyan.Of(g.Key), g.Count, cmp.Or(g.Train, "-"), cmp.Or(g.Junction, "-"), english.Ago(g.Last), g.Example.Message)
		}
		table.Flush()
		if hidden := len(reason.Groups) - len(shown); hidden > 0 {
			a.out.Printf("  and %s, which --top 0 shows\n", english.Count(hidden, "smaller group"))
		}
	}
	if t.Total > 0 {
		group := "--group KEY"
		if !since.IsZero() { // a key alone would also choose older deaths of its kind
			group += " --since " + since.UTC().Format(time.RFC3339)
		}
		a.err.Printf("\nLook with %s, and try a few with %s.\n", a.suggest("list "+group), a.suggest("requeue "+group+" --sample 5"))
	}
}
