package traintest_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

func after(d time.Duration, err error) func(context.Context) error {
	return func(context.Context) error { time.Sleep(d); return err }
}

func TestBranchesAreClassifiedAloneAndTheHighestClassWins(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		rising := []failure.Class{failure.Transient, failure.Conflict, failure.Unclassified, failure.Permanent}
		for i, first := range rising {
			for j, second := range rising {
				r := newRig(func(ctx context.Context) error {
					return train.Parallel(ctx, "step",
						branch("a", after(time.Second, &statusError{first})),
						branch("fine", returns(nil)),
						branch("b", after(2*time.Second, &statusError{second})))
				})
				got := r.once(t)
				ended(t, got, job.OutcomeFailed, rising[max(i, j)], "step")
				testkit.Equal(t, "the branches", fmt.Sprint(got.Branches), fmt.Sprintf("[{a %s status %[1]s} {b %s status %[2]s}]", first, second))
				testkit.Equal(t, "the number of questions", len(r.asked), 2)
			}
		}
	})
}

func TestTheLongestRetryAfterHoldsAndOneUncertainBranchMakesAZombie(t *testing.T) {
	got := newRig(func(ctx context.Context) error {
		return train.Parallel(ctx, "step",
			branch("a", returns(failure.Throttle(errPlain, time.Minute))),
			branch("b", returns(failure.Throttle(errPlain, time.Second))),
			branch("c", returns(failure.Uncertain(&statusError{failure.Transient}))))
	}).once(t)
	ended(t, got, job.OutcomeZombie, failure.Transient, "step")
	testkit.Equal(t, "the retry-after", got.RetryAfter(), time.Minute)
}

func TestByDefaultAllBranchesFinish(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		var price int
		slow := func(ctx context.Context, n int) (int, error) { time.Sleep(time.Second); return n, ctx.Err() }
		got := newRig(func(ctx context.Context) error {
			return train.Parallel(ctx, "step", branch("a", returns(errPlain)), train.Branch("b", slow, 7, &price))
		}).once(t)
		testkit.Equal(t, "the slow branch's output", price, 7)
		testkit.Equal(t, "errors.Is", errors.Is(got.Err, errPlain), true)
	})
}

func TestABranchCancelledForItsSiblingAddsNoClass(t *testing.T) {
	for name, cancelled := range map[string]func(context.Context) error{
		"its error":    obeys,
		"its cause":    func(ctx context.Context) error { <-ctx.Done(); return context.Cause(ctx) },
		"marked":       func(ctx context.Context) error { return failure.Mark(obeys(ctx), failure.Permanent) },
		"with context": func(ctx context.Context) error { return fmt.Errorf("%w: %w", errPlain, obeys(ctx)) },
		"a dial": func(ctx context.Context) error {
			<-ctx.Done()
			_, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:0")
			return err
		},
		"a step": func(ctx context.Context) error {
			return train.Parallel(ctx, "inner", branch("x", obeys), branch("y", obeys))
		},
		"a fail-fast step": func(ctx context.Context) error {
			return train.ParallelFailFast(ctx, "inner", branch("x", obeys), branch("y", obeys))
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := newRig(func(ctx context.Context) error {
				return train.ParallelFailFast(ctx, "step", branch("a", returns(&statusError{failure.Transient})), branch("b", cancelled))
			}).once(t)
			ended(t, got, job.OutcomeFailed, failure.Transient, "step")
			testkit.Equal(t, "the cancelled branch's class", got.Branches[1].Class, "")
		})
	}
}

func TestACancelledBranchKeepsWhatElseItHasToSay(t *testing.T) {
	step := func(wrap func(error) error) result {
		return newRig(func(ctx context.Context) error {
			return train.ParallelFailFast(ctx, "step",
				branch("a", returns(&statusError{failure.Transient})),
				branch("b", func(ctx context.Context) error { return wrap(obeys(ctx)) }))
		}).once(t)
	}
	ended(t, step(failure.Uncertain), job.OutcomeZombie, failure.Transient, "step")
	joined := step(func(err error) error { return errors.Join(err, &statusError{failure.Permanent}) })
	ended(t, joined, job.OutcomeFailed, failure.Permanent, "step")
}
