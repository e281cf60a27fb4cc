package stacktest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/internal/clock"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// ErrDown is what an interceptor answers for a service that cannot be reached.
var ErrDown = errors.New("the service is down")

// Script declares a train whose attempts return the errors given, the last of them for ever. For nil it returns its input.
func Script(name string, policy train.Policy, errs ...error) train.Handler {
	return Train(name, policy, func(ctx context.Context) error {
		if len(errs) == 0 {
			return nil
		}
		return errs[min(train.Attempt(ctx), len(errs))-1]
	})
}

// Train declares a train that calls fn, and returns its input if that succeeds.
func Train(name string, policy train.Policy, fn func(context.Context) error) train.Handler {
	return train.Define[json.RawMessage, json.RawMessage](name, policy).Handle(
		func(ctx context.Context, input json.RawMessage) (json.RawMessage, error) { return input, fn(ctx) })
}

// Sleep waits as a train should: until d has passed or ctx ends.
func Sleep(ctx context.Context, d time.Duration) error { return clock.System{}.Sleep(ctx, d) }

// Enqueue sends a job whose input is the JSON given, and returns its id.
func (s *Stack) Enqueue(train, input string, options ...job.Option) string {
	return testkit.Must(s.Producer.Enqueue(s.t.Context(), job.New(train, json.RawMessage(input), options...)))
}

// EnqueueMany sends n jobs, whose ids are the prefix and their number.
func (s *Stack) EnqueueMany(train, prefix string, n int) []string {
	jobs := make([]job.Message, n)
	for i := range jobs {
		jobs[i] = job.New(train, i, job.WithID(fmt.Sprint(prefix, i)))
	}
	return testkit.Must(s.Producer.EnqueueAll(s.t.Context(), jobs))
}

// SendBody sends any body to the job queue, and returns SQS's id for it.
func (s *Stack) SendBody(body string) string {
	return s.Send(fakeaws.JobQueue, queue.Message{Body: []byte(body)})
}

// Job returns a job as it is now.
func (s *Stack) Job(id string) job.Job {
	s.t.Helper()
	j, err := s.Admin.Get(s.t.Context(), id)
	if err != nil {
		s.t.Fatal(err)
	}
	return j
}

// Finish waits until a job has finished and its message is settled, and returns it.
func (s *Stack) Finish(id string) job.Job {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Hour)
	defer cancel()
	if last, err := s.Admin.Wait(ctx, id); err != nil {
		s.t.Fatalf("job %q did not finish: %+v: %v", id, last, err)
	}
	time.Sleep(10 * time.Millisecond)
	return s.Job(id)
}

// Expect waits for a job, and checks how it ended and how often its train started. want is Succeeded or a reason. A
// dead job must have a letter in the DLQ that says the same.
func (s *Stack) Expect(id string, want any, runs int) job.Job {
	s.t.Helper()
	j := s.Finish(id)
	if want != j.State && want != j.Reason || s.Runs(id) != runs {
		s.t.Fatalf("the job is %s %s after %d runs, want %v after %d: %+v", j.State, j.Reason, s.Runs(id), want, runs, j.Attempts)
	}
	if j.State == job.Dead {
		if letter := s.Letter(id); letter.Reason != j.Reason || letter.Generation != j.Generation || letter.Class != j.Class {
			s.t.Fatalf("the letter is stamped %s %+v, and the job is %+v", letter.Reason, letter.Stamp, j.Summary)
		}
	}
	return j
}

// Runs counts the times that a job's train has started.
func (s *Stack) Runs(id string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[id]
}

// Logs returns all that the functions have logged.
func (s *Stack) Logs() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.logs)
}

// Letter is a message in the DLQ.
type Letter struct {
	job.Stamp
	Reason job.Reason
	SQS    queue.Message
}

// Letter returns a job's latest letter.
func (s *Stack) Letter(id string) (latest Letter) {
	s.t.Helper()
	for _, m := range s.Messages(fakeaws.DeadLetterQueue) {
		l := Letter{SQS: m, Reason: job.Reason(m.Attributes[job.ReasonAttribute].String)}
		if json.Unmarshal([]byte(m.Attributes[job.DetailAttribute].String), &l.Stamp) == nil && l.ID == id && l.Generation >= latest.Generation {
			latest = l
		}
	}
	if latest.ID == "" {
		s.t.Fatalf("job %q has no dead letter", id)
	}
	return latest
}

// Answer is a Step Functions callback.
type Answer struct{ Token, Output, Error, Cause string }

// Answers returns the callbacks so far.
func (s *Stack) Answers() []Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.answers[:len(s.answers):len(s.answers)]
}

// Refuse makes calls fail for a time, where they come from caller and their operation starts with any of those given.
func (s *Stack) Refuse(d time.Duration, caller string, operations ...string) {
	until := time.Now().Add(d)
	s.Intercept(func(from string, input any, next func() (any, error)) (any, error) {
		for _, operation := range operations {
			if from == caller && strings.HasPrefix(fakeaws.Operation(input), operation) && time.Now().Before(until) {
				return nil, ErrDown
			}
		}
		return next()
	})
}

// Trains is the name of the function in which the trains run.
func (s *Stack) Trains() string {
	if s.Mode == InProcess {
		return "invoker"
	}
	return "worker"
}
