package invoker_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

func lasting(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error { return stacktest.Sleep(ctx, d) }
}

func TestAJobIsCancelledWhileQueuedWaitingOrRunning(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("flaky", idempotent, errTransient), stacktest.Train("slow", idempotent, lasting(50*time.Second)))
		cancel := func(id string) string { return testkit.Must(s.Admin.Cancel(t.Context(), id)).ID }

		queued := s.Enqueue("flaky", "1", job.WithID(cancel("not-here-yet")))
		waiting, parked := s.Enqueue("flaky", "2"), s.Enqueue("flaky", "3", job.At(time.Now().Add(time.Hour)))
		running := s.Enqueue("slow", "4")
		time.Sleep(time.Second)
		cancel(waiting)
		cancel(parked)
		time.Sleep(6 * time.Second)
		asked := time.Now()
		j := s.Expect(cancel(running), job.Cancelled, 1)
		if took := j.UpdatedAt.Sub(asked); took > 5*time.Second {
			t.Errorf("the running job stopped after %v", took)
		}
		testkit.Equal(t, "history", history(j), "Cancelled")

		s.Skip(2 * time.Hour)
		time.Sleep(2 * time.Minute)
		for id, runs := range map[string]int{queued: 0, waiting: 1, parked: 0, running: 1} {
			j := s.Expect(id, job.Cancelled, runs)
			testkit.Mentions(t, j.Message, "cancelled by tester")
			testkit.Equal(t, "has its input", len(j.Input), 1)
			testkit.Equal(t, "action", j.Actions[0].Kind+" by "+j.Actions[0].By, "cancel by tester")
		}
		testkit.Equal(t, "messages left", len(s.Messages(fakeaws.JobQueue)), 0)
	})
}

func TestACancelledTrainThatFinishesSucceedsAndOneThatFailsIsNotRetried(t *testing.T) {
	for want, err := range map[any]error{job.Succeeded: nil, job.Cancelled: errTransient} {
		eachMode(t, func(t *testing.T, s *stack) {
			s.Deploy(stacktest.Train("t", defaults, func(ctx context.Context) error {
				testkit.Must(s.Admin.Cancel(t.Context(), train.JobID(ctx)))
				return err
			}))
			s.Expect(s.Enqueue("t", "1"), want, 1)
		})
	}
}

func TestAJobThatLastsIsListedWithItsInput(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Train("t", defaults, lasting(30*time.Second)))
		id := s.Enqueue("t", "7")
		time.Sleep(6 * time.Second)
		testkit.Equal(t, "running jobs", len(testkit.Must(s.Admin.Page(t.Context(), admin.Filter{State: job.Running}, "", 0)).Jobs), 1)
		testkit.Equal(t, "input", string(s.Job(id).Input), "7")
		s.Expect(id, job.Succeeded, 1)
		testkit.Equal(t, "due entries left", s.DueEntries(), 0)
	})
}

func TestFailedHeartbeatsStopATrainOnlyIfItHasAHeartbeatTimeout(t *testing.T) {
	watched := train.Policy{HeartbeatTimeout: 20 * time.Second}
	for name, c := range map[string]struct {
		policy train.Policy
		outage time.Duration
		want   any
		runs   int
	}{
		"by default":          {defaults, 20 * time.Second, job.Succeeded, 1},
		"with a timeout":      {watched, 15 * time.Second, job.HeartbeatFailure, 1},
		"for a short outage":  {watched, 5 * time.Second, job.Succeeded, 1},
		"and when idempotent": {train.Policy{HeartbeatTimeout: 20 * time.Second, Idempotent: true}, 15 * time.Second, job.Succeeded, 2},
	} {
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(_ *testing.T, s *stack) {
				s.Deploy(stacktest.Train("t", c.policy, lasting(50*time.Second)))
				id := s.Enqueue("t", "1")
				time.Sleep(time.Second)
				s.Refuse(c.outage, s.Trains(), table...)
				s.Expect(id, c.want, c.runs)
			})
		})
	}
}

func TestWithAHeartbeatTimeoutASilentAttemptIsAZombieSooner(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", train.Policy{HeartbeatTimeout: 10 * time.Second}))
		onInvoke(s, func(int32, func() (any, error)) (any, error) { return nil, errors.New("reset") })
		j := s.Expect(s.Enqueue("t", "1"), job.Zombie, 0)
		if took := j.UpdatedAt.Sub(j.CreatedAt); took < 10*time.Second || took > 13*time.Second {
			t.Errorf("it was a Zombie after %v", took)
		}
	})
}

func TestInProcessARetryNeverOverlapsATrainThatHangs(t *testing.T) {
	stacktest.Run(t, stacktest.InProcess, func(t *testing.T, s *stack) {
		hang := stacktest.Train("hang", train.Policy{Timeout: 5 * time.Second, Idempotent: true}, func(ctx context.Context) error {
			if train.Attempt(ctx) == 1 {
				time.Sleep(2 * time.Minute)
			}
			return nil
		})
		slow := stacktest.Train("slow", defaults, lasting(50*time.Second))
		s.Deploy(hang, slow)
		id, sibling := s.Enqueue("hang", "1"), s.Enqueue("slow", "1")
		time.Sleep(time.Second)
		s.Deploy(hang, slow) // later batches go to another process
		time.Sleep(14 * time.Second)
		if s.Job(sibling).State == job.Running && s.Runs(id) > 1 {
			t.Errorf("attempt 2 has run at 15 s, while the process of attempt 1 lives until 50 s")
		}
		s.Expect(id, job.Succeeded, 2)
	})
}
