package worker_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda/messages"
	"go.uber.org/goleak"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/testsupport/awkward"
	"github.com/shunt/shunt/pkg/train"
	"github.com/shunt/shunt/pkg/worker"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		beFunction(role)
	}
	goleak.VerifyTestMain(m)
}

// orders tell the drill train what to do.
type orders struct {
	Fail  string        `json:"fail"`
	Class failure.Class `json:"class"`
	// Text names one of awkward.Strings.
	Text string    `json:"text"`
	When time.Time `json:"when"`
	Port int       `json:"port,string"`
	Echo any       `json:"echo"`
}

var drill = train.Define[orders, any]("drill", train.Policy{}).Handle(func(ctx context.Context, o orders) (any, error) {
	train.Logger(ctx).Info("drilling")
	return train.Junction(ctx, "act", act, o)
})

func act(ctx context.Context, o orders) (any, error) {
	switch o.Fail {
	case "marked":
		return nil, failure.Mark(errors.New(awkward.Strings[o.Text]), o.Class)
	case "throttled":
		return nil, failure.Throttle(errors.New("ledger: 429"), 30*time.Second)
	case "uncertain":
		return nil, failure.Uncertain(errors.New("no reply"))
	case "panic":
		panic(awkward.Strings[o.Text])
	case "hang":
		time.Sleep(time.Hour)
	case "checkpoint":
		return train.Checkpoint(ctx, "charge", func(ctx context.Context, _ int) (string, error) { return train.IdempotencyKey(ctx), nil }, 0)
	}
	return o.Echo, nil
}

func noEnvironment(string) string { return "" }

func newWorker(t testing.TB, log io.Writer, handlers ...train.Handler) *worker.Worker {
	w, err := worker.New(worker.Config{Getenv: noEnvironment, Logger: slog.New(slog.NewJSONHandler(log, nil))}, append(handlers, drill)...)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func drillJob(input string) string { return `{"train":"drill","input":` + input + `}` }

func claimedDrill(input string) string {
	return `{"shuntClaim":{"attempt":3,"deadline":"2999-01-01T00:00:00Z"},"id":"j","train":"drill","input":` + input + `}`
}

// answer is an output, or a function error.
type answer struct {
	Output  string `json:"-"`
	Type    string `json:"errorType"`
	Message string `json:"errorMessage"`
}

func invoke(t *testing.T, w *worker.Worker, request string) answer {
	t.Helper()
	output, err := w.Invoke(t.Context(), []byte(request))
	failed, ok := errors.AsType[messages.InvokeResponse_Error](err)
	if err != nil && !ok {
		t.Fatalf("%T is not an error that the runtime passes on", err)
	}
	return answer{string(output), failed.Type, failed.Message}
}

// failed checks the errorType and the detail's message, and returns the detail.
func (a answer) failed(t *testing.T, errorType string, mentions ...string) (d failure.Detail) {
	t.Helper()
	if err := json.Unmarshal([]byte(a.Message), &d); err != nil || a.Type != errorType {
		t.Fatalf("got %+v, want %s with a detail (%v)", a, errorType, err)
	}
	for _, part := range mentions {
		if !strings.Contains(d.Message, part) {
			t.Errorf("%q is missing from %q", part, d.Message)
		}
	}
	return d
}
