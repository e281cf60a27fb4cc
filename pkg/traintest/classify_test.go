package traintest_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/call"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/testsupport/awkward"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
	"github.com/shunt/shunt/pkg/traintest"
)

func TestAJunctionHandsBackTheVeryError(t *testing.T) {
	var cause, seen error = &statusError{failure.Conflict}, nil
	got := newRig(func(ctx context.Context) error {
		seen = junction(ctx, "charge", returns(cause))
		return fmt.Errorf("placing: %w", seen)
	}).once(t)
	testkit.Equal(t, "the junction's error", seen, cause)
	testkit.Equal(t, "the type", got.Type, "*traintest_test.statusError")
	ended(t, got, job.OutcomeFailed, failure.Conflict, "charge")
}

type listError []string

func (e listError) Error() string { return strings.Join(e, ", ") }

func TestAJunctionIsNamedOnlyIfTheTrainReturnsItsError(t *testing.T) {
	for want, body := range map[string]func(context.Context) error{
		"": func(ctx context.Context) error {
			_ = junction(ctx, "handled", returns(listError{"a"}))
			return listError{"b"}
		},
		"uncomparable": func(ctx context.Context) error { return junction(ctx, "uncomparable", returns(listError{"a"})) },
		"earlier": func(ctx context.Context) error {
			err := junction(ctx, "earlier", returns(errPlain))
			_ = junction(ctx, "undo", returns(listError{"a"}))
			return err
		},
		"second": func(ctx context.Context) error {
			_ = junction(ctx, "first", returns(errPlain))
			return junction(ctx, "second", returns(errPlain))
		},
		"outer/inner": func(ctx context.Context) error {
			return junction(ctx, "outer", func(ctx context.Context) error {
				return fmt.Errorf("outer: %w", junction(ctx, "inner", returns(errPlain)))
			})
		},
		"last": func(ctx context.Context) error {
			for i := range 1000 {
				_ = junction(ctx, "handled", returns(fmt.Errorf("try %d", i)))
			}
			return junction(ctx, "last", returns(errPlain))
		},
	} {
		ended(t, newRig(body).once(t), job.OutcomeFailed, failure.Unclassified, want)
	}
}

func TestAJunctionWhosePanicWasHandledIsNotNamed(t *testing.T) {
	got := newRig(func(ctx context.Context) error {
		func() {
			defer func() { _ = recover() }()
			_ = junction(ctx, "handled", func(context.Context) error { panic("boom") })
		}()
		return errPlain
	}).once(t)
	ended(t, got, job.OutcomeFailed, failure.Unclassified, "")
}

func TestTheClassifierIsAskedOnceWithTheRealError(t *testing.T) {
	cause := fmt.Errorf("wrapped: %w", &statusError{failure.Transient})
	r := newRig(func(ctx context.Context) error { return junction(ctx, "a", returns(cause)) })
	testkit.Equal(t, "Err", r.once(t).Err, cause)
	if len(r.asked) != 1 {
		t.Fatalf("the classifier was asked about %v", r.asked)
	}
	testkit.Equal(t, "the error asked about", r.asked[0], cause)
}

func TestAFailureOutsideAnyJunctionIsClassified(t *testing.T) {
	ended(t, newRig(returns(&statusError{failure.Permanent})).once(t), job.OutcomeFailed, failure.Permanent, "")
}

func TestWithoutAValidAnswerAFailureIsUnclassified(t *testing.T) {
	absent := newRig(returns(&statusError{failure.Permanent}))
	absent.Classify = nil
	for _, r := range []*rig{absent, newRig(returns(errPlain)), newRig(returns(&statusError{"Fatal"}))} {
		ended(t, r.once(t), job.OutcomeFailed, failure.Unclassified, "")
	}
}

func TestAPanickingClassifierIsLoggedAndTheFailureStands(t *testing.T) {
	r := newRig(returns(errPlain))
	r.Classify = func(error) failure.Verdict { panic("boom") }
	got := r.once(t)
	ended(t, got, job.OutcomeFailed, failure.Unclassified, "")
	testkit.Equal(t, "the message", got.Message, "plain")
	testkit.Mentions(t, r.log.String(), "the classifier panicked", "boom")
}

func TestACarriedClassWinsAndTheClassifierIsNotAsked(t *testing.T) {
	for _, class := range failure.Classes() {
		err := failure.Mark(&statusError{failure.Conflict}, class)
		for range 100 {
			err = fmt.Errorf("a: %w", err)
		}
		r := newRig(returns(fmt.Errorf("%w: %w", errPlain, err)))
		ended(t, r.once(t), job.OutcomeFailed, class, "")
		testkit.Equal(t, "the number of questions", len(r.asked), 0)
	}
}

func TestAnErrorsTextChoosesNothing(t *testing.T) {
	ended(t, newRig(returns(errors.New(awkward.Strings["JSON"]))).once(t), job.OutcomeFailed, failure.Unclassified, "")
}

func TestATimeoutThatNobodyAskedForIsTransient(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	_, timeout := (&http.Client{Timeout: time.Millisecond}).Get(server.URL) //nolint:bodyclose // there is no response

	for _, err := range []error{timeout, context.Canceled, fmt.Errorf("a: %w", context.DeadlineExceeded)} {
		for answer, want := range map[failure.Class]failure.Class{
			"": failure.Transient, failure.Unclassified: failure.Transient, failure.Permanent: failure.Permanent,
		} {
			r := newRig(returns(err))
			r.Classify = func(error) failure.Verdict { return failure.Verdict{Class: answer} }
			ended(t, r.once(t), job.OutcomeFailed, want, "")
		}
	}
}

func TestOutputThatCannotBeSentIsPermanent(t *testing.T) {
	for want, output := range map[string]any{"does not encode": math.NaN(), "6291458 bytes": strings.Repeat("a", 6<<20)} {
		got := traintest.Runner[none, any]{
			Train: train.Define[none, any]("t", train.Policy{}),
			Func:  func(context.Context, none) (any, error) { return output, nil },
		}.Once(t.Context(), none{})
		ended(t, got, job.OutcomeFailed, failure.Permanent, "")
		testkit.Mentions(t, got.Message, want)
	}
}

func TestAPanicOrGoexitIsAFailureWithAStack(t *testing.T) {
	for name, c := range map[string]struct {
		body  func(context.Context) error
		class failure.Class
	}{
		"boom":             {func(context.Context) error { panic("boom") }, failure.Unclassified},
		"status Permanent": {func(context.Context) error { panic(&statusError{failure.Permanent}) }, failure.Permanent},
		"runtime.Goexit":   {func(context.Context) error { runtime.Goexit(); return nil }, failure.Unclassified},
	} {
		for _, body := range []func(context.Context) error{
			func(ctx context.Context) error { return junction(ctx, "step", c.body) },
			func(ctx context.Context) error { return train.Parallel(ctx, "step", branch("a", c.body)) },
		} {
			got := newRig(body).once(t)
			ended(t, got, job.OutcomeFailed, c.class, "step")
			testkit.Mentions(t, got.Message, name)
			testkit.Mentions(t, got.Stack, "classify_test.go")
		}
	}
}

type brokenError struct{}

func (brokenError) Error() string { panic("boom") }

func TestABrokenErrorIsAFailureThatNamesItsType(t *testing.T) {
	for want, err := range map[string]error{
		"*traintest_test.statusError": (*statusError)(nil),
		"*call.Error":                 (*call.Error)(nil),
		"traintest_test.brokenError":  brokenError{},
	} {
		for _, body := range []func(context.Context) error{
			returns(err),
			returns(failure.Mark(err, failure.Unclassified)),
			func(ctx context.Context) error {
				return train.ParallelFailFast(ctx, "", branch("a", returns(err)), branch("b", returns(err)))
			},
		} {
			got := newRig(body).once(t)
			ended(t, got, job.OutcomeFailed, failure.Unclassified, "")
			testkit.Mentions(t, got.Message, want)
			testkit.Equal(t, "the type", got.Type, want)
		}
	}
}
