package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
)

func (a *app) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pause TRAIN",
		Short: "Hold a train's jobs back",
		Long: `Stop new attempts of a train within 5 seconds. Running ones finish. Its jobs wait, and spend
neither attempts nor lifetime. A train can be paused before it has a job, so a name that no recent
job has is only warned of.`,
		Example: "  shunt pause orders.place",
		Args:    operands(1, 1, "the name of one train"),
		RunE: a.changeHold(admin.PauseHold, true, (*admin.Client).Pause,
			"Paused %s. No attempt starts after 5 s from now.\n", "%s was paused already.\n"),
	}
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "resume TRAIN",
		Short:   "Release a paused train",
		Long:    "Lift a pause. The first jobs return to the queue at once, and the rest at the stack's ReleaseRate.",
		Example: "  shunt resume orders.place",
		Args:    operands(1, 1, "the name of one train"),
		RunE: a.changeHold(admin.PauseHold, false, (*admin.Client).Resume,
			"Resumed %s. Its jobs start within a minute.\n", "%s was not paused.\n"),
	}
}

// changeHold runs change, and prints one of two formats that take the name.
func (a *app) changeHold(
	kind admin.HoldKind, active bool, change func(*admin.Client, context.Context, string) (bool, error), ifChanged, ifNot string,
) func(*cobra.Command, []string) error {
	return a.run(func(ctx context.Context, args []string) error {
		stack, err := a.connect(ctx)
		if err != nil {
			return err
		}
		switch changed, err := change(stack.Client, ctx, args[0]); {
		case err != nil:
			return err
		case a.json:
			a.out.JSON(struct {
				admin.Hold
				Changed bool `json:"changed"`
			}{admin.Hold{Kind: kind, Name: args[0], Active: active}, changed})
		case changed:
			a.out.Printf(ifChanged, args[0])
		default:
			a.out.Printf(ifNot, args[0])
		}
		if active {
			a.doubtTrain(ctx, stack.Client, args[0])
		}
		return nil
	})
}

// doubtTrain warns of a name that may be mistyped. The pause stands, whatever it finds.
func (a *app) doubtTrain(ctx context.Context, client *admin.Client, name string) {
	warning := console.Yellow.Of("Check the name:")
	switch recent, err := client.RecentTrains(ctx); {
	case err != nil:
		a.err.Printf("%s the recent jobs cannot be read: %s\n", warning, err)
	case !slices.Contains(recent, name):
		a.err.Printf("%s no recent job is of the train %s. Recent trains: %s.\nIf it is mistyped, undo this with %s.\n",
			warning, name, cmp.Or(strings.Join(recent, ", "), "none"), a.suggest("resume TRAIN"))
	}
}

func (a *app) circuitsCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "circuits",
		Short: "Show paused trains and open circuits, or close a circuit",
		Example: `  shunt circuits
  shunt circuits close orders.place`,
		Args: cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error { return a.listHolds(ctx, all) }),
	}
	cmd.Flags().BoolVar(&all, "all", false, "also show closed circuits and lifted pauses")
	cmd.AddCommand(&cobra.Command{
		Use:     "close NAME",
		Short:   "Close a circuit without waiting for its probe",
		Long:    "Close a circuit without waiting for its probe. If the failures go on, it opens again.",
		Example: "  shunt circuits close orders.place",
		Args:    operands(1, 1, "the name of one circuit"),
		RunE: a.changeHold(admin.CircuitHold, false, (*admin.Client).CloseCircuit,
			"Closed the circuit %s. Its jobs start within a minute.\n", "No circuit named %s was open.\n"),
	})
	return cmd
}

func (a *app) listHolds(ctx context.Context, all bool) error {
	stack, err := a.connect(ctx)
	if err != nil {
		return err
	}
	holds, err := stack.Holds(ctx)
	if err != nil {
		return err
	}
	holds = slices.DeleteFunc(holds, func(h admin.Hold) bool { return !h.Active && !all })
	switch {
	case a.json:
		for _, h := range holds {
			a.out.JSON(h)
		}
	case len(holds) == 0:
		a.err.Printf("No train is paused, and no circuit is open.\n")
	default:
		table := a.out.Table("", "NAME", "KIND", "STATE", "SINCE", "DETAIL")
		for _, h := range holds {
			since := "-"
			if !h.Since.IsZero() {
				since = english.Ago(h.Since)
			}
			table.Row(h.Name, h.Kind, holdState(h), since, holdDetail(h))
		}
		table.Flush()
	}
	return nil
}

func holdState(h admin.Hold) console.Text {
	switch paused := h.Kind == admin.PauseHold; {
	case paused && h.Active:
		return console.Yellow.Of("paused")
	case paused:
		return console.Green.Of("resumed")
	case h.Active:
		return console.Red.Of("open")
	default:
		return console.Green.Of("closed")
	}
}

func holdDetail(h admin.Hold) string {
	var facts []string
	if h.Attempts > 0 {
		facts = append(facts, fmt.Sprintf("%d of %s failed", h.Unhealthy, english.Count(h.Attempts, "attempt")))
	}
	switch {
	case h.Active && h.Probing:
		facts = append(facts, "a probe is out")
	case h.Active && !h.NextProbe.IsZero():
		facts = append(facts, "probe due "+english.Ago(h.NextProbe))
	}
	if len(h.Actions) > 0 {
		last := h.Actions[len(h.Actions)-1]
		facts = append(facts, fmt.Sprintf("%s by %s %s", last.Kind, last.By, english.Ago(last.At)))
	}
	return strings.Join(facts, "; ")
}
