package traintest_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
	"github.com/shunt/shunt/pkg/traintest"
)

// cancelledAfterASecond runs one attempt, in a synctest bubble.
func cancelledAfterASecond(t *testing.T, r *rig) result {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(time.Second, cancel)
	return r.Once(ctx, none{})
}

func TestACancelledRunHasNoClassAndOnlyOnCancelledSeesIt(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		r := newRig(func(ctx context.Context) error { return junction(ctx, "wait", obeys) })
		got := cancelledAfterASecond(t, r)
		ended(t, got, job.OutcomeCancelled, "", "wait")
		testkit.Equal(t, "the reason", got.Reason, job.Cancelled)
		testkit.Equal(t, "questions and hooks", fmt.Sprint(r.asked, r.hooks), "[] [started cancelled]")
	})
}

func TestATrainCancelledBeforehandDoesNotStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	ended(t, newRig(returns(nil)).Once(ctx, none{}), job.OutcomeCancelled, "", "")
}

func TestATrainThatFinishesInSpiteOfACancelSucceeds(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		r := newRig(func(ctx context.Context) error { _ = obeys(ctx); return nil })
		ended(t, cancelledAfterASecond(t, r), job.OutcomeSucceeded, "", "")
		testkit.Equal(t, "hooks", fmt.Sprint(r.hooks), "[started succeeded]")
	})
}

func TestACancelDuringAParallelStepIsCancelled(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		r := newRig(func(ctx context.Context) error {
			return train.Parallel(ctx, "step", branch("a", obeys), branch("b", returns(&statusError{failure.Permanent})))
		})
		ended(t, cancelledAfterASecond(t, r), job.OutcomeCancelled, "", "step")
		testkit.Equal(t, "the number of questions", len(r.asked), 0)
	})
}

func TestTheRunsOwnDeadlineIsATimeoutAndTheClassifierIsNotAsked(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		r := newRig(func(ctx context.Context) error { return junction(ctx, "wait", obeys) })
		got := r.once(t)
		ended(t, got, job.OutcomeTimeout, failure.Unclassified, "wait")
		testkit.Equal(t, "the reason", got.Reason, job.Timeout)
		testkit.Equal(t, "questions and hooks", fmt.Sprint(r.asked, r.hooks), "[] [started failed]")
	})
}

func TestATrainThatIgnoresItsContextIsATimeout(t *testing.T) {
	sleepsAnHour := func(context.Context, string) (string, error) {
		time.Sleep(time.Hour)
		return "too late", nil
	}
	testkit.Bubble(t, func(t *testing.T) {
		result := traintest.Runner[string, string]{Train: Refund, Func: sleepsAnHour}.Once(t.Context(), "A-1")
		if result.Outcome != job.OutcomeTimeout {
			t.Errorf("got %s", result.Outcome)
		}
		time.Sleep(time.Hour) // until the train returns
	})
}

func TestAConnectionThatSharesTheDeadlineIsATimeoutWhicheverFiresFirst(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		for range 100 { // synctest fires timers that are due together in random order
			got := newRig(func(ctx context.Context) error {
				deadline, _ := ctx.Deadline()
				time.Sleep(time.Until(deadline))
				return os.ErrDeadlineExceeded
			}).once(t)
			ended(t, got, job.OutcomeTimeout, failure.Unclassified, "")
		}
	})
}

func TestAPanickingHookIsLoggedAndTheOutcomeStands(t *testing.T) {
	explode := func(context.Context, train.Event) { panic("boom") }
	for outcome, err := range map[job.Outcome]error{job.OutcomeSucceeded: nil, job.OutcomeFailed: errPlain} {
		r := newRig(returns(err))
		r.Hooks = train.Hooks{OnStarted: explode, OnSucceeded: explode, OnFailed: explode}
		testkit.Equal(t, "the outcome", r.once(t).Outcome, outcome)
		testkit.Mentions(t, r.log.String(), "a hook panicked", "boom")
	}
}

func TestOnFailedSeesTheFailureUnderALiveContext(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		cause := &statusError{failure.Conflict}
		for _, want := range []train.Event{
			{Outcome: job.OutcomeFailed, Class: failure.Conflict, Duration: time.Second},
			{Outcome: job.OutcomeTimeout, Class: failure.Unclassified, Duration: 10 * time.Second},
		} {
			want.JobID, want.Train, want.Attempt, want.Junction, want.Err = "test", "t", 1, "charge", cause
			r := newRig(func(ctx context.Context) error {
				return junction(ctx, "charge", func(context.Context) error { time.Sleep(want.Duration); return cause })
			})
			var got train.Event
			r.Hooks.OnFailed = func(ctx context.Context, e train.Event) {
				got = e
				testkit.Equal(t, "the context's error", ctx.Err(), nil)
			}
			r.once(t)
			testkit.Equal(t, "the event", got, want)
		}
	})
}
