package invoker_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/testsupport/awkward"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

func TestTheClassDecidesTheRetriesAndTheReason(t *testing.T) {
	ignoring := train.Policy{IgnoreClass: true}
	for name, c := range map[string]struct {
		policy train.Policy
		err    error
		reason job.Reason
		runs   int
		class  failure.Class
	}{
		"permanent":               {defaults, errPermanent, job.FatalError, 1, failure.Permanent},
		"transient":               {defaults, errTransient, job.Transient, 5, failure.Transient},
		"throttled":               {defaults, failure.Throttle(errPlain, 0), job.Throttled, 5, failure.Transient},
		"conflict":                {defaults, errConflict, job.MaxRetriesExceeded, 5, failure.Conflict},
		"unclassified":            {defaults, errPlain, job.MaxRetriesExceeded, 5, failure.Unclassified},
		"uncertain":               {defaults, errUncertain, job.Zombie, 1, failure.Unclassified},
		"uncertain and transient": {defaults, failure.Uncertain(errTransient), job.Zombie, 1, failure.Transient},
		"uncertain, idempotent":   {idempotent, errUncertain, job.Zombie, 5, failure.Unclassified},
		"wait beyond lifetime":    {defaults, failure.Throttle(errPlain, 25*time.Hour), job.Throttled, 1, failure.Transient},
		"ignored permanent":       {ignoring, errPermanent, job.MaxRetriesExceeded, 5, failure.Permanent},
		"ignored wait":            {ignoring, failure.Throttle(errPlain, 25*time.Hour), job.MaxRetriesExceeded, 5, failure.Transient},
		"ignored, yet uncertain":  {ignoring, errUncertain, job.Zombie, 1, failure.Unclassified},
		"lifetime":                {train.Policy{Lifetime: 5 * time.Second}, errTransient, job.RetryLifetimeExpired, 2, failure.Transient},
	} {
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(t *testing.T, s *stack) {
				s.Deploy(script("t", c.policy, c.err))
				j := s.Expect(s.Enqueue("t", `{"n":1}`), c.reason, c.runs)
				testkit.Equal(t, "class", j.Class, c.class)
				testkit.Equal(t, "attempts recorded", len(j.Attempts), c.runs)
				testkit.Equal(t, "attempts stamped", s.Letter(j.ID).Attempts, c.runs)
				testkit.Equal(t, "input", string(j.Input), `{"n":1}`)
				testkit.Equal(t, "messages left", len(s.Messages(fakeaws.JobQueue)), 0)
			})
		})
	}
}

func TestRetriesBackOffAndEveryAttemptIsRecorded(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults, errTransient, errConflict, errPlain, failure.Throttle(errPlain, 100*time.Second), nil))
		j := s.Expect(s.Enqueue("t", "7"), job.Succeeded, 5)
		testkit.Equal(t, "history", history(j), "Failed/Transient Failed/Conflict Failed/Unclassified Failed/Transient Succeeded")
		testkit.Equal(t, "output", string(j.Output), "7")
		for i, bounds := range [][2]float64{{2.25, 3.1}, {4.5, 6.1}, {9, 12.1}, {100, 100.1}} {
			if wait := j.Attempts[i+1].StartedAt.Sub(j.Attempts[i].EndedAt).Seconds(); wait < bounds[0] || wait > bounds[1] {
				t.Errorf("wait %d took %v s, want %v", i+1, wait, bounds)
			}
		}
		testkit.Equal(t, "letters", len(s.Messages(fakeaws.DeadLetterQueue)), 0)
	})
}

func TestAFailureKeepsItsJunctionBranchesAndStack(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Train("t", train.Policy{Attempts: 1}, func(ctx context.Context) error {
			return train.Parallel(ctx, "prepare",
				train.Branch("reserve", func(context.Context, int) (int, error) { return 0, errTransient }, 0, nil),
				train.Branch("quote", func(context.Context, int) (int, error) { panic("boom") }, 0, nil))
		}))
		j := s.Expect(s.Enqueue("t", `"the-input"`), job.MaxRetriesExceeded, 1)
		testkit.Equal(t, "stamped junction", s.Letter(j.ID).Junction, "prepare")
		testkit.Equal(t, "first branch", j.Attempts[0].Branches[0], failure.Branch{Name: "reserve", Class: failure.Transient, Message: "no luck"})
		testkit.Mentions(t, j.Attempts[0].Stack, "retry_test.go")
		testkit.Mentions(t, s.Logs(), `"jobId":"`+j.ID+`","train":"t","attempt":1`)
		testkit.Equal(t, "input logged", strings.Contains(s.Logs(), "the-input"), false)
	})
}

func TestAnyErrorTextReachesTheTableAndTheDLQWithItsClass(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Train("t", defaults, func(ctx context.Context) error {
			return failure.Mark(errors.New(awkward.Strings[train.JobID(ctx)]), failure.Permanent)
		}))
		for name := range awkward.Strings {
			testkit.Equal(t, name, s.Expect(s.Enqueue("t", "1", job.WithID(name)), job.FatalError, 1).Class, failure.Permanent)
		}
	})
}

func TestThirtyAttemptsNeverTripSQSRedrive(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", train.Policy{Attempts: 30, MaxBackoff: 10 * time.Second, NoCircuit: true}, errTransient))
		// Only the reaper sends, whose invocations start chains of their own, so Lambda sees no loop.
		s.Intercept(func(caller string, input any, next func() (any, error)) (any, error) {
			if caller == "invoker" && strings.HasPrefix(fakeaws.Operation(input), "SendMessage") &&
				!strings.Contains(string(testkit.Must(json.Marshal(input))), job.ReasonAttribute) {
				t.Error("the invoker sent a message to its own queue")
			}
			return next()
		})
		s.Expect(s.SendBody(`{"train":"t","input":1}`), job.Transient, 30)
	})
}

func TestAWaitOfThreeDaysParksTheJob(t *testing.T) {
	const days = 72 * time.Hour
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("later", defaults), script("asked", train.Policy{Lifetime: 2 * days}, failure.Throttle(errPlain, days), nil))
		start := time.Now()
		later, asked := s.Enqueue("later", "1", job.At(start.Add(days))), s.Enqueue("asked", "1")
		s.Skip(days - 5*time.Minute)
		testkit.Equal(t, "messages while parked", len(s.Messages(fakeaws.JobQueue)), 0)
		for _, j := range []job.Job{s.Expect(later, job.Succeeded, 1), s.Expect(asked, job.Succeeded, 2)} {
			if late := j.UpdatedAt.Sub(start.Add(days)); late < 0 || late > 61*time.Second {
				t.Errorf("%s ran %v after it was due", j.Train, late)
			}
		}
	})
}

func TestAShortAtIsKeptToTheSecond(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults))
		at := time.Now().Add(100 * time.Second)
		if late := s.Expect(s.Enqueue("t", "1", job.At(at)), job.Succeeded, 1).UpdatedAt.Sub(at); late < 0 || late > 1100*time.Millisecond {
			t.Errorf("it ran %v after it was due", late)
		}
	})
}

func TestATimeoutIsRetriedOnlyIfTheTrainIsIdempotent(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		slow := func(ctx context.Context) error { return stacktest.Sleep(ctx, time.Hour) }
		s.Deploy(stacktest.Train("once", defaults, slow), stacktest.Train("again", train.Policy{Idempotent: true, Timeout: time.Second}, slow))
		once, again := s.Expect(s.Enqueue("once", "1"), job.Timeout, 1), s.Expect(s.Enqueue("again", "1"), job.Timeout, 5)
		testkit.Equal(t, "the default timeout", once.Attempts[0].EndedAt.Sub(once.Attempts[0].StartedAt), 58*time.Second)
		testkit.Equal(t, "needs inspection", once.NeedsInspection, true)
		testkit.Equal(t, "needs inspection though idempotent", again.NeedsInspection, false)
	})
}

func TestOneBadSlowOrHungMessageDoesNotHoldUpItsBatch(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("good", defaults), script("flaky", defaults, errTransient, nil),
			stacktest.Train("panics", train.Policy{Attempts: 1}, func(context.Context) error { panic("boom") }),
			stacktest.Train("hangs", train.Policy{Timeout: 30 * time.Second}, func(context.Context) error {
				time.Sleep(10 * time.Minute)
				return nil
			}))
		start := time.Now()
		hangs, bad, panics := s.Enqueue("hangs", "1"), s.SendBody("{"), s.Enqueue("panics", "1")
		good, flaky := s.Enqueue("good", "1"), s.Enqueue("flaky", "1")
		s.Expect(bad, job.FatalError, 0)
		s.Expect(panics, job.MaxRetriesExceeded, 1)
		s.Expect(good, job.Succeeded, 1)
		s.Expect(flaky, job.Succeeded, 2)
		if took := time.Since(start); took > 10*time.Second {
			t.Errorf("the others took %v", took)
		}
		s.Expect(hangs, job.Timeout, 1)
		testkit.Equal(t, "messages left", len(s.Messages(fakeaws.JobQueue)), 0)
	})
}
