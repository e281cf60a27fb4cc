package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shunt/shunt/cmd/shunt/internal/advice"
	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
)

var errInterrupted = errors.New("interrupted")

const (
	// watchedAtOnce bounds the reads that waiting costs, however many jobs there are.
	watchedAtOnce = 16
	shownFailures = 20
)

const idTaken = "the id is taken by an earlier job with another train or input, so this message did not run"

type sentJob struct{ id, fingerprint string }

// fate is how a message ended. One whose id is taken has died, under an id of its own.
type fate struct {
	job.Summary
	taken bool
}

func (j sentJob) fate(ctx context.Context, client *admin.Client) (fate, error) {
	s, err := client.WaitFor(ctx, j.id, j.fingerprint)
	if errors.Is(err, admin.ErrIDTaken) {
		return fate{job.Summary{ID: j.id, State: job.Dead, Reason: job.FatalError, Class: failure.Permanent, Message: idTaken}, true}, nil
	}
	return fate{Summary: s}, err
}

// await waits for jobs, and fails unless all of them succeed.
func (a *app) await(ctx context.Context, client *admin.Client, sent []sentJob, timeout time.Duration) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	all := english.Count(len(sent), "job")
	if a.err.Terminal {
		a.err.Printf("Waiting for %s. Ctrl-C stops only the waiting.\n", all)
	}
	progress := a.err.Progress("Waiting", len(sent))
	failures := jobTable{stream: a.err}
	var failed, taken, unfinished int
	var unread error
	for batch := range slices.Chunk(sent, watchedAtOnce) {
		jobs := make([]fate, len(batch))
		var group errgroup.Group
		for i, j := range batch {
			if jobs[i].ID = j.id; ctx.Err() == nil && unread == nil {
				group.Go(func() (err error) { jobs[i], err = j.fate(ctx, client); return err })
			}
		}
		if err := group.Wait(); err != nil && ctx.Err() == nil {
			unread = err
		}
		if a.json && a.out.Terminal {
			progress.Clear()
		}
		for _, s := range jobs {
			switch {
			case s.State == job.Succeeded:
			case !s.State.Finished():
				unfinished++
			case s.taken: // a row would seem to be about the earlier job
				if taken++; taken <= shownFailures {
					progress.Clear()
					a.err.Printf("%s: %s.\n", console.ID(s.ID), idTaken)
				}
			default:
				if failed++; failed <= shownFailures {
					failures.add(s.Summary)
				}
			}
			if a.json && s.State == "" {
				a.printID(s.ID)
			} else if a.json {
				a.out.JSON(s.Summary)
			}
		}
		progress.Add(len(batch))
	}
	progress.End()
	failures.flush()

	switch {
	case unread != nil:
		return fmt.Errorf("the jobs were sent, and cannot be followed: %w", unread)
	case unfinished > 0:
		return advice.With(fmt.Errorf("stopped waiting before %s of %s had been seen to finish", english.Number(unfinished), all),
			"They go on. Follow them with %s, and see whether they are held with %s.", a.suggest("list"), a.suggest("circuits"))
	case failed+taken > 0:
		err := fmt.Errorf("%s of %s did not succeed", english.Number(failed+taken), all)
		if failed > 0 {
			err = advice.With(err, "%s says why.", a.suggest("show ID"))
		}
		if taken > 0 {
			err = advice.With(err, "A message whose id is taken is dead-lettered under an id of its own, which %s shows.\n"+
				`To run it, change its "id" or drop it.`, a.suggest("list --reason FatalError"))
		}
		return err
	}
	a.err.Printf("%s %s.\n", all, console.Green.Of("succeeded"))
	return nil
}
