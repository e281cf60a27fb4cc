package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/counted"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
)

func (a *app) statsCommand() *cobra.Command {
	var window admin.Window
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Count failed attempts by class and dead jobs by reason",
		Long: `Count failed attempts by class and dead jobs by reason, by train and over time.

Failed attempts include those of jobs that later succeeded. Dead jobs are those that died in the
window and are dead still. "shunt triage" groups them by their errors.`,
		Example: `  shunt stats --since 1h
  shunt stats --train orders.place --since 3d --json`,
		Args: noOperands,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			stack, err := a.connect(ctx)
			if err != nil {
				return err
			}
			stats, err := stack.Stats(ctx, window)
			switch {
			case err != nil:
				return err
			case a.json:
				a.out.JSON(stats)
			default:
				a.printStats(stats)
			}
			return nil
		}),
	}
	windowFlags(cmd, &window.Train, &window.Since, "count from `when`: 90m, 1h, 3d or an RFC 3339 time (default 24h)")
	return cmd
}

func (a *app) printStats(s admin.Stats) {
	a.out.Printf("Since %s: %s, %s.\n", moment(s.Since), english.Count(counted.Sum(s.Failures), "failed attempt"), english.Count(counted.Sum(s.Dead), "dead job"))
	printCounts(a.out, s, "CLASS", "FAILED", func(c admin.Counts) map[failure.Class]int { return c.Failures })
	printCounts(a.out, s, "REASON", "DEAD", func(c admin.Counts) map[job.Reason]int { return c.Dead })
	if len(s.ByTrain) > 0 {
		a.out.Printf("\n")
		table := a.out.Table("", "TRAIN", "FAILED", "DEAD", "REASONS")
		for _, train := range slices.Sorted(maps.Keys(s.ByTrain)) {
			counts := s.ByTrain[train]
			table.Row(cmp.Or(train, "-"), counted.Sum(counts.Failures), counted.Sum(counts.Dead), tally(counts.Dead))
		}
		table.Flush()
	}
	a.err.Printf("\n%s groups all dead jobs, older ones too, by their errors, and says what to do.\n", a.suggest("triage"))
}

func printCounts[K ~string](out *console.Stream, s admin.Stats, key, unit string, of func(admin.Counts) map[K]int) {
	totals := of(s.Counts)
	if len(totals) == 0 {
		return
	}
	out.Printf("\n")
	// Two steps to a bar keep a line within 80 columns.
	bars := slices.Collect(slices.Chunk(s.Series, 2))
	table := out.Table("", key, unit, fmt.Sprintf("OVER TIME, %s A BAR", english.Span(2*time.Duration(s.StepSeconds)*time.Second)))
	for _, k := range counted.MostFirst(totals) {
		series := make([]int, len(bars))
		for i, steps := range bars {
			for _, step := range steps {
				series[i] += of(step.Counts)[k]
			}
		}
		table.Row(k, totals[k], console.Cyan.Of(sparkline(series)))
	}
	table.Flush()
}

func sparkline(series []int) string {
	levels := []rune("·▁▂▃▄▅▆▇█")
	peak := max(slices.Max(series), 1)
	var line strings.Builder
	for _, n := range series {
		line.WriteRune(levels[(n*(len(levels)-1)+peak-1)/peak]) // rounded up, so that only nothing looks like nothing
	}
	return line.String()
}

// tally writes counts as "12 Transient, 3 Zombie".
func tally[K ~string](counts map[K]int) string {
	var parts []string
	for _, k := range counted.MostFirst(counts) {
		parts = append(parts, english.Number(counts[k])+" "+cmp.Or(string(k), "unknown"))
	}
	return strings.Join(parts, ", ")
}
