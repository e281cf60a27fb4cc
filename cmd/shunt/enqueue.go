package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"

	"github.com/shunt/shunt/cmd/shunt/internal/advice"
	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/cmd/shunt/internal/jobfile"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/producer"
)

// A round is what is held in memory and sent at once.
const (
	roundJobs  = 800
	roundBytes = 8 << 20
)

func (a *app) enqueueCommand() *cobra.Command {
	var wait bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "enqueue FILE...",
		Short: "Send jobs to the queue, and print their ids",
		Long: `Send the job messages in each FILE to the queue, and print their ids in order, one a line.

A file holds one JSON document, an array, or JSON Lines; "-" is standard input. A message is
{"train": …, "input": …}, with an optional "id" and "at". Every file is checked before anything
is sent. Jobs that have ids can be sent again safely: each runs once.`,
		Example: `  shunt enqueue --local --wait events/order.json
  shunt enqueue backfill.jsonl > ids.txt
  echo '{"train": "drill", "input": {"echo": 1}}' | shunt enqueue -`,
		Args:              operands(1, math.MaxInt, `a file of jobs, or "-" for standard input`),
		ValidArgsFunction: jobFiles,
		RunE: a.run(func(ctx context.Context, names []string) error {
			if timeout > 0 && !wait {
				return wrongUsef("--timeout goes with --wait")
			}
			return a.enqueue(ctx, names, wait, timeout)
		}),
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the jobs have finished, and exit 1 if any did not succeed")
	cmd.Flags().Var(span(&timeout), "timeout", "stop waiting after this `duration`, such as 90s (default: no limit)")
	return cmd
}

func (a *app) enqueue(ctx context.Context, names []string, wait bool, timeout time.Duration) error {
	var files []*jobfile.File
	for _, name := range names {
		file, err := jobfile.Open(name, a.in)
		if err != nil {
			return wrongUse{err}
		}
		defer file.Close()
		files = append(files, file)
	}
	checking := a.err.Progress("Checking", 0)
	total, err := jobfile.Check(files, func() { checking.Add(1) })
	if checking.End(); err != nil {
		return wrongUse{advice.With(err, "Nothing was sent.")}
	}
	stack, err := a.connect(ctx)
	if err != nil {
		return err
	}

	ctx, stop := interruptible(ctx)
	defer stop()
	var awaited []sentJob
	s := sender{app: a, jobs: producer.New(sqs.NewFromConfig(stack.AWS), stack.Stack.QueueURL), total: total, onSent: func(id string, m job.Message) {
		if wait {
			awaited = append(awaited, sentJob{id, admin.Fingerprint(m)})
		}
		if !wait || !a.json { // with both, a job's one line says how it ended
			a.printID(id)
		}
	}}
	if err := s.send(ctx, files); err != nil {
		if a.json {
			for _, sent := range awaited {
				a.printID(sent.id)
			}
		}
		return err
	}
	if total == 0 {
		a.err.Printf("There are no jobs to send.\n")
	}
	if wait && total > 0 {
		return a.await(ctx, stack.Client, awaited, timeout)
	}
	return nil
}

// sender sends files that have been checked, a round at a time.
type sender struct {
	*app
	jobs        *producer.Producer
	onSent      func(id string, m job.Message)
	total, sent int

	round  []jobfile.Entry
	bytes  int
	unsent []string
}

func (s *sender) send(ctx context.Context, files []*jobfile.File) error {
	progress := s.err.Progress("Sending", s.total)
	untried, err := s.sendRounds(ctx, files, progress)
	if progress.End(); err == nil {
		return nil
	}
	for _, line := range s.unsent {
		s.err.Printf("%s\n", line)
	}
	err = fmt.Errorf("%s of %s sent: %w", english.Number(s.sent), english.Count(s.total, "job"), err)
	if untried != (jobfile.Place{}) {
		err = advice.With(err, "Nothing from %s on was tried.", untried)
	}
	return advice.With(err, "The ids of those that were sent are on standard output. A job can be sent again safely with the same id.")
}

// sendRounds stops after the first round that fails, and returns the first entry that it did not try.
func (s *sender) sendRounds(ctx context.Context, files []*jobfile.File, progress *console.Progress) (untried jobfile.Place, err error) {
	for _, file := range files {
		for entry, err := range file.Jobs() {
			if err != nil {
				return entry.Place, errors.Join(fmt.Errorf("a file changed after it was checked: %w", err), s.flush(ctx, progress))
			}
			if len(s.round) == roundJobs || s.bytes >= roundBytes {
				if err := s.flush(ctx, progress); err != nil {
					return entry.Place, err
				}
				if ctx.Err() != nil {
					return entry.Place, errInterrupted
				}
			}
			s.round, s.bytes = append(s.round, entry), s.bytes+len(entry.Message.Input)
		}
	}
	return untried, s.flush(ctx, progress)
}

// flush is not interrupted, so that it is known which jobs were sent.
func (s *sender) flush(ctx context.Context, progress *console.Progress) error {
	messages := make([]job.Message, len(s.round))
	for i, entry := range s.round {
		messages[i] = entry.Message
	}
	ids, err := s.jobs.EnqueueAll(context.WithoutCancel(ctx), messages)
	failed := map[int]bool{}
	if partial, ok := errors.AsType[*producer.PartialError](err); ok {
		for _, u := range partial.Unsent {
			failed[u.Index] = true
			s.unsent = append(s.unsent, fmt.Sprintf("%s: may not have been sent; its id is %s", s.round[u.Index].Place, console.ID(u.Message.ID)))
		}
		err = partial.Unwrap()
	}
	if s.out.Terminal {
		progress.Clear()
	}
	for i, id := range ids {
		if !failed[i] {
			s.sent++
			s.onSent(id, messages[i])
		}
	}
	progress.Add(len(ids) - len(failed))
	s.round, s.bytes = s.round[:0], 0
	return err
}
