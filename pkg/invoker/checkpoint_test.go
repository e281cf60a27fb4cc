package invoker_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// charging is a train that charges in a checkpoint, and then returns errs[attempt]. keys gets one entry for each charge.
func charging[Out any](keys *[]string, receipt Out, during func(), errs ...error) train.Handler {
	return train.Define[any, Out]("t", defaults).Handle(func(ctx context.Context, _ any) (Out, error) {
		out, err := train.Checkpoint(ctx, "charge", func(ctx context.Context, _ int) (Out, error) {
			*keys = append(*keys, train.IdempotencyKey(ctx))
			during()
			return receipt, nil
		}, 0)
		return out, errors.Join(err, errs[train.Attempt(ctx)-1])
	})
}

func TestARetrySkipsASavedCheckpointAndGetsItsOutput(t *testing.T) {
	for _, size := range []int{10, 900_000} {
		eachMode(t, func(t *testing.T, s *stack) {
			var keys []string
			receipt := quoted(size)
			s.Deploy(charging(&keys, receipt[1:size-1], func() {}, errTransient, errTransient, nil))
			j := s.Expect(s.Enqueue("t", "1"), job.Succeeded, 3)
			testkit.Equal(t, "charges", len(keys), 1)
			testkit.Equal(t, "output", string(j.Output), receipt)
			testkit.Equal(t, "checkpoint", j.Checkpoints[0].Name+string(j.Checkpoints[0].Output), "charge"+receipt)
		})
	}
}

func TestARequeueKeepsCheckpointsAndKeysUnlessItIsFresh(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		var keys []string
		s.Deploy(charging(&keys, 1, func() {}, errPermanent, errPermanent, errPermanent, nil))
		id := s.Expect(s.Enqueue("t", "1"), job.FatalError, 1).ID
		testkit.Must(s.Admin.Requeue(t.Context(), id, admin.RequeueOptions{Inspected: true}))
		s.Expect(id, job.FatalError, 2)

		edit := admin.RequeueOptions{Inspected: true, Input: []byte(`{ "new": 2 }`)}
		_, err := s.Admin.Requeue(t.Context(), id, edit)
		testkit.Equal(t, "an edit must choose", errors.Is(err, admin.ErrCheckpoints), true)
		edit.KeepCheckpoints = true
		testkit.Must(s.Admin.Requeue(t.Context(), id, edit))
		testkit.Equal(t, "input", string(s.Expect(id, job.FatalError, 3).Input), `{"new":2}`)
		testkit.Equal(t, "charges so far", len(keys), 1)

		testkit.Must(s.Admin.Requeue(t.Context(), id, admin.RequeueOptions{Inspected: true, Fresh: true}))
		s.Expect(id, job.Succeeded, 4)
		if len(keys) != 2 || keys[0] == keys[1] {
			t.Errorf("got the keys %q, want a second charge with a new one", keys)
		}
	})
}

func TestACheckpointThatCannotBeSavedIsRetriedAndFailingThatUncertain(t *testing.T) {
	for outage, want := range map[time.Duration]any{20 * time.Second: job.Succeeded, 62 * time.Second: job.Zombie} {
		eachMode(t, func(t *testing.T, s *stack) {
			var keys []string
			s.Deploy(charging(&keys, 1, func() { s.Refuse(outage, s.Trains(), table...) }, nil))
			s.Expect(s.Enqueue("t", "1"), want, 1)
			testkit.Equal(t, "charges", len(keys), 1)
		})
	}
}

func TestACheckpointThatNoLongerDecodesIsPermanentAndNotRunAgain(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		var keys []string
		s.Deploy(charging(&keys, "text", func() {}, errTransient))
		id := s.Enqueue("t", "1")
		time.Sleep(time.Second)
		s.Deploy(charging(&keys, 7, func() {}, nil, nil))
		testkit.Mentions(t, s.Expect(id, job.FatalError, 2).Message, `"charge"`, "no longer decodes")
		testkit.Equal(t, "charges", len(keys), 1)
	})
}

func TestAWorkerWithNoTableRefusesACheckpointBeforeItRuns(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		var keys []string
		handler := charging(&keys, 1, func() {}, nil)
		s.Deploy(handler)
		delete(s.Env, "SHUNT_TABLE")
		s.DeployWorker("worker", handler)
		testkit.Mentions(t, s.Expect(s.Enqueue("t", "1"), job.FatalError, 1).Message, "SHUNT_TABLE")
		testkit.Equal(t, "charges", len(keys), 0)
	})
}
