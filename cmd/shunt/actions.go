package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
)

const selecting = `

Name the jobs by their ids ("-" reads them from standard input, one a line), or choose them with a
filter. A filter is previewed and then confirmed, and only the jobs in the preview are touched.
Without a terminal it needs --yes. A run that was interrupted can simply be repeated.`

func (a *app) requeueCommand() *cobra.Command {
	b := &bulk{app: a, action: admin.Requeue, past: "Requeued", timeout: 2 * time.Minute}
	cmd := b.command(&cobra.Command{
		Use:        "requeue [ID...]",
		SuggestFor: []string{"retry", "redrive", "replay"},
		Short:      "Run dead jobs again",
		Long: `Give dead jobs a new generation, with all their attempts and a whole lifetime. They keep their
history, their checkpoints and their idempotency keys.

Jobs that may have done their work, or that would only fail again, need inspection. They are left
out unless --inspected is given.` + selecting,
		Example: `  shunt requeue --reason Transient --dry-run
  shunt requeue --reason Transient --sample 5
  shunt requeue --reason Transient --rate 50 --yes
  shunt requeue place-order-1042 --inspected --input mended.json --fresh`,
	})
	flags := cmd.Flags()
	flags.BoolVar(&b.selection.Inspected, "inspected", false, "state that you have looked at the jobs that need inspection")
	flags.Var(atLeast(1, &b.sample), "sample", "requeue only `n` of the jobs, and report how they fare")
	flags.Var(span(&b.timeout), "timeout", "wait for a sample for at most this `duration`")
	flags.Var(nonEmpty(&b.inputFile), "input", "replace the input of one job with the JSON in this `file`, or \"-\"")
	flags.BoolVar(&b.apply.Fresh, "fresh", false, "drop the checkpoints and idempotency keys, so that all work is done again")
	flags.BoolVar(&b.keepCheckpoints, "keep-checkpoints", false, "with --input, keep the checkpoints that the old input made")
	cobra.CheckErr(cmd.MarkFlagFilename("input", "json"))
	return cmd
}

func (a *app) discardCommand() *cobra.Command {
	b := &bulk{app: a, action: admin.Discard, past: "Discarded"}
	return b.command(&cobra.Command{
		Use:   "discard [ID...]",
		Short: "Close dead jobs for good",
		Long:  "Close dead jobs. They can no longer be requeued, and they expire as finished jobs do." + selecting,
		Example: `  shunt discard place-order-1042
  shunt discard --reason Cancelled --since 3d --dry-run`,
	})
}

func (a *app) cancelCommand() *cobra.Command {
	b := &bulk{app: a, action: admin.Cancel, past: "Cancelled"}
	return b.command(&cobra.Command{
		Use:   "cancel [ID...]",
		Short: "Stop jobs that are queued, waiting or running",
		Long: `Stop jobs. A waiting one dies at once as Cancelled, and a running one is asked to stop within about
5 seconds. A job that is still in the queue is known only by its id, and no filter finds it: pause
its train first, and it becomes a waiting one.` + selecting,
		Example: `  shunt cancel place-order-1042
  shunt cancel --train orders.place --state Waiting --yes`,
	})
}

// command adds what the three actions share.
func (b *bulk) command(cmd *cobra.Command) *cobra.Command {
	cmd.RunE = b.run(b.do)
	filterFlags(cmd, &b.selection.Filter, job.States())
	flags := cmd.Flags()
	flags.BoolVar(&b.selection.All, "all", false, "choose every job that the action applies to")
	flags.Var(atLeast(1, &b.selection.Limit), "limit", "take only the newest `n` that the filter matches")
	flags.BoolVar(&b.dryRun, "dry-run", false, "print the preview, and change nothing")
	flags.BoolVarP(&b.yes, "yes", "y", false, "do not ask before acting on a filter")
	flags.Var(positive(&b.apply.Rate), "rate", "act on at most `n` jobs a second (default: no limit)")
	return cmd
}
