package traintest_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
	"github.com/shunt/shunt/pkg/traintest"
)

func TestRunEndsAsThePolicySays(t *testing.T) {
	for name, c := range map[string]struct {
		policy   train.Policy
		err      error
		attempts int
		reason   job.Reason
	}{
		"permanent":     {train.Policy{}, &statusError{failure.Permanent}, 1, job.FatalError},
		"transient":     {train.Policy{}, &statusError{failure.Transient}, 5, job.Transient},
		"throttled":     {train.Policy{Attempts: 2}, failure.Throttle(errPlain, time.Hour), 2, job.Throttled},
		"uncertain":     {train.Policy{}, failure.Uncertain(errPlain), 1, job.Zombie},
		"idempotent":    {train.Policy{Idempotent: true}, failure.Uncertain(errPlain), 5, job.Zombie},
		"class ignored": {train.Policy{IgnoreClass: true}, &statusError{failure.Permanent}, 5, job.MaxRetriesExceeded},
		"short life":    {train.Policy{Lifetime: time.Second}, errPlain, 1, job.RetryLifetimeExpired},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(returns(c.err))
			r.Train = train.Define[none, none]("t", c.policy)
			got := r.Run(t.Context(), none{})
			testkit.Equal(t, "the number of attempts", len(got), c.attempts)
			testkit.Equal(t, "the reason", got[len(got)-1].Reason, c.reason)
		})
	}
}

func TestARetrySkipsASavedCheckpointAndGetsItsOutput(t *testing.T) {
	const big = 9007199254740993
	charges := 0
	got := traintest.Runner[none, int64]{
		Train: train.Define[none, int64]("t", train.Policy{}),
		Func: func(ctx context.Context, _ none) (int64, error) {
			charge := func(context.Context, none) (int64, error) { charges++; return big, nil }
			id, err := train.Checkpoint(ctx, "charge", charge, none{})
			if train.Attempt(ctx) < 3 {
				return 0, errPlain
			}
			return id, err
		},
	}.Run(t.Context(), none{})
	testkit.Equal(t, "the number of charges", charges, 1)
	testkit.Equal(t, "the output", got[2].Output, big)
}

func TestACheckpointNameUsedTwiceNeedsAKey(t *testing.T) {
	twice := func(name func(int) string) (runs int, got result) {
		got = newRig(func(ctx context.Context) (err error) {
			for i := 0; i < 2 && err == nil; i++ {
				_, err = train.Checkpoint(ctx, name(i), do(func(context.Context) error { runs++; return nil }), none{})
			}
			return err
		}).once(t)
		return runs, got
	}
	runs, got := twice(func(int) string { return "charge" })
	testkit.Equal(t, "runs without a key", runs, 1)
	ended(t, got, job.OutcomeFailed, failure.Permanent, "charge")
	testkit.Mentions(t, got.Message, "used twice", "train.Keyed")

	runs, got = twice(func(i int) string { return train.Keyed("charge", i) })
	testkit.Equal(t, "runs with a key", runs, 2)
	ended(t, got, job.OutcomeSucceeded, "", "")
}

func TestACheckpointThatNoLongerDecodesIsPermanentAndNotRunAgain(t *testing.T) {
	got := newRig(func(ctx context.Context) error {
		if train.Attempt(ctx) == 1 {
			_, _ = train.Checkpoint(ctx, "charge", func(context.Context, none) (string, error) { return "ch_1", nil }, none{})
			return errPlain
		}
		_, err := train.Checkpoint(ctx, "charge", func(context.Context, none) (int, error) { panic("run again") }, none{})
		return err
	}).Run(t.Context(), none{})
	ended(t, got[1], job.OutcomeFailed, failure.Permanent, "charge")
}

func TestAnIdempotencyKeyBelongsToOneJobAndJunction(t *testing.T) {
	uses := map[string]int{}
	note := func(ctx context.Context) error { uses[train.IdempotencyKey(ctx)]++; return errPlain }
	r := newRig(func(ctx context.Context) error {
		_ = junction(ctx, "a", note)
		_ = junction(ctx, "a/b", note)
		_ = junction(ctx, "a", func(ctx context.Context) error { return junction(ctx, "b", note) })
		_ = train.Parallel(ctx, "c", branch("a", note))
		return note(ctx)
	})
	for i := range 2 {
		r.JobID = fmt.Sprint("job-", i)
		r.Run(t.Context(), none{})
	}
	testkit.Equal(t, "the number of keys", len(uses), 2*5)
	for key, attempts := range uses {
		testkit.Equal(t, "attempts with key "+key, attempts, 3)
	}
}

func TestABadDeclarationPanicsWithItsCause(t *testing.T) {
	defer func() { testkit.Mentions(t, fmt.Sprint(recover()), "Policy.Attempts") }()
	r := newRig(returns(nil))
	r.Train = train.Define[none, none]("t", train.Policy{Attempts: -1})
	r.once(t)
}
