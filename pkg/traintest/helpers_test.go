package traintest_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
	"github.com/shunt/shunt/pkg/traintest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	none   = struct{}
	work   = func(context.Context, none) (none, error)
	result = traintest.Result[none]
)

var errPlain = errors.New("plain")

// statusError is known to the rig's classifier, which gives it the class that it names.
type statusError struct{ class failure.Class }

func (e *statusError) Error() string { return "status " + string(e.class) }

// rig is a runner that keeps its log, and all that its classifier and hooks were given.
type rig struct {
	traintest.Runner[none, none]
	asked []error
	hooks []string
	log   bytes.Buffer
}

func newRig(body func(context.Context) error) *rig {
	r := &rig{}
	note := func(name string) func(context.Context, train.Event) {
		return func(context.Context, train.Event) { r.hooks = append(r.hooks, name) }
	}
	r.Runner = traintest.Runner[none, none]{
		Train:  train.Define[none, none]("t", train.Policy{Attempts: 3, Timeout: 10 * time.Second}),
		Func:   do(body),
		Logger: slog.New(slog.NewJSONHandler(&r.log, nil)),
		Hooks:  train.Hooks{OnStarted: note("started"), OnSucceeded: note("succeeded"), OnFailed: note("failed"), OnCancelled: note("cancelled")},
		Classify: func(err error) failure.Verdict {
			r.asked = append(r.asked, err)
			if status, ok := errors.AsType[*statusError](err); ok {
				return failure.Verdict{Class: status.class}
			}
			return failure.Verdict{}
		},
	}
	return r
}

func (r *rig) once(t *testing.T) result { return r.Once(t.Context(), none{}) }

func do(body func(context.Context) error) work {
	return func(ctx context.Context, _ none) (none, error) { return none{}, body(ctx) }
}

func returns(err error) func(context.Context) error {
	return func(context.Context) error { return err }
}

func obeys(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func junction(ctx context.Context, name string, body func(context.Context) error) error {
	_, err := train.Junction(ctx, name, do(body), none{})
	return err
}

func branch(name string, body func(context.Context) error) train.Step {
	return train.Branch(name, do(body), none{}, nil)
}

func ended[Out any](t *testing.T, got traintest.Result[Out], outcome job.Outcome, class failure.Class, junction string) {
	t.Helper()
	if got.Outcome != outcome || got.Class != class || got.Junction != junction {
		t.Errorf("got %s, %q at %q (%s); want %s, %q at %q", got.Outcome, got.Class, got.Junction, got.Message, outcome, class, junction)
	}
}
