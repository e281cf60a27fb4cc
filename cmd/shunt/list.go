package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
)

func (a *app) listCommand() *cobra.Command {
	var filter admin.Filter
	var idsOnly bool
	limit := 50
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List jobs, newest first",
		Long: `List jobs, newest first.

A job that is only in the queue is not listed yet, and a first attempt appears once it has run for
a heartbeat.`,
		Example: `  shunt list --state Dead --since 1h
  shunt list --reason Zombie --train orders.place --limit 0 --json
  shunt list --state Dead --class Conflict --limit 0 --ids | shunt requeue -`,
		Args: noOperands,
		RunE: a.run(func(ctx context.Context, _ []string) error { return a.list(ctx, filter, limit, idsOnly) }),
	}
	filterFlags(cmd, &filter, job.States())
	cmd.Flags().Var(atLeast(0, &limit), "limit", "list at most `n` jobs; 0 lists all")
	cmd.Flags().BoolVar(&idsOnly, "ids", false, "print only the ids, one a line")
	return cmd
}

func (a *app) list(ctx context.Context, filter admin.Filter, limit int, idsOnly bool) error {
	if err := filter.Validate(); err != nil {
		return err
	}
	stack, err := a.connect(ctx)
	if err != nil {
		return err
	}
	table := jobTable{stream: a.out}
	listed, more := 0, false
	for s, failed := range stack.List(ctx, filter) {
		if err, more = failed, limit > 0 && listed == limit; err != nil || more || a.out.Err() != nil {
			break
		}
		switch listed++; {
		case idsOnly:
			a.printID(s.ID)
		case a.json:
			a.out.JSON(s)
		default:
			table.add(s)
		}
	}
	table.flush()
	switch {
	case err != nil:
		return err
	case more:
		a.err.Printf("These are the newest %s, and there are more. --limit 0 lists all.\n", english.Number(listed))
	case listed == 0 && !a.json:
		a.err.Printf("No jobs match.\n")
	}
	return nil
}

func (a *app) printID(id string) {
	if a.json {
		a.out.JSON(map[string]string{"id": id})
		return
	}
	a.out.Printf("%s\n", console.ID(id))
}

// jobTable is a table of jobs, which has headings only if it has rows.
type jobTable struct {
	stream *console.Stream
	indent string
	table  *console.Table
}

func (t *jobTable) add(s job.Summary) {
	if t.table == nil {
		t.table = t.stream.Table(t.indent, "ID", "TRAIN", "STATE", "REASON", "ATTEMPTS", "SINCE", "DETAIL")
	}
	since := "-"
	if !s.UpdatedAt.IsZero() {
		since = english.Ago(s.UpdatedAt)
	}
	t.table.Row(console.ID(s.ID), cmp.Or(s.Train, "-"), stateText(s.State), cmp.Or(s.Reason, "-"), s.AttemptCount, since, detail(s))
}

func (t *jobTable) flush() {
	if t.table != nil {
		t.table.Flush()
	}
}

func stateText(state job.State) console.Text {
	return map[job.State]console.Style{
		job.Succeeded: console.Green, job.Dead: console.Red, job.Failed: console.Red,
		job.Waiting: console.Yellow, job.Running: console.Cyan, job.Discarded: console.Dim,
	}[state].Of(cmp.Or(state, "queued"))
}

// detail says what holds a job up, or else how it last failed.
func detail(s job.Summary) string {
	switch {
	case s.CancelRequested:
		return "asked to stop"
	case s.HeldBy != "":
		return "held by " + s.HeldBy
	case s.Message == "" && s.State == job.Waiting && !s.NotBefore.IsZero():
		return "due " + english.Ago(s.NotBefore)
	}
	return at(s.Junction, s.Message)
}

func at(junction, message string) string {
	if junction == "" {
		return message
	}
	return "at " + junction + ": " + message
}
