package worker_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/train"
	"github.com/shunt/shunt/pkg/worker"
)

const secret = "0123456789abcdef"

// serve returns a function that makes one request of a worker.
func serve(t *testing.T, handlers ...train.Handler) func(ctx context.Context, method, token, body string) *httptest.ResponseRecorder {
	handler, err := newWorker(t, io.Discard, handlers...).HTTP(worker.Auth{Secret: secret})
	if err != nil {
		t.Fatal(err)
	}
	return func(ctx context.Context, method, token, body string) *httptest.ResponseRecorder {
		res, req := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, method, "/", strings.NewReader(body))
		req.Header.Set("Authorization", "Bearer "+token)
		handler.ServeHTTP(res, req)
		return res
	}
}

func TestHTTPNeedsASecretOrAStatement(t *testing.T) {
	for auth, ok := range map[worker.Auth]bool{{}: false, {Secret: "short", InFront: true}: false, {Secret: secret}: true, {InFront: true}: true} {
		if _, err := newWorker(t, io.Discard).HTTP(auth); (err == nil) != ok {
			t.Errorf("%+v: got %v", auth, err)
		}
	}
}

func TestHTTPAnswersAsInvokeDoes(t *testing.T) {
	send := serve(t)
	for name, c := range map[string]struct {
		method, token, body      string
		status                   int
		errorType, functionError string
	}{
		"success":     {"POST", secret, drillJob(`{}`), 200, "", ""},
		"failure":     {"POST", secret, drillJob(`{"fail":"throttled"}`), 200, "", "Unhandled"},
		"no token":    {"POST", "", drillJob(`{}`), 403, "AccessDeniedException", ""},
		"wrong token": {"POST", secret + "0", drillJob(`{}`), 403, "AccessDeniedException", ""},
		"GET":         {"GET", secret, drillJob(`{}`), 405, "InvalidRequestContentException", ""},
		"too large":   {"POST", secret, drillJob(`{}`) + strings.Repeat(" ", 6<<20), 413, "RequestTooLargeException", ""},
	} {
		res := send(t.Context(), c.method, c.token, c.body)
		h := res.Header()
		if res.Code != c.status || h.Get("X-Amzn-ErrorType") != c.errorType || h.Get("X-Amz-Function-Error") != c.functionError || h.Get("X-Amzn-RequestId") == "" {
			t.Errorf("%s: got %d %v %s", name, res.Code, h, res.Body)
		}
	}
}

func TestACallerThatHangsUpDoesNotStopTheTrain(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if res := serve(t)(ctx, http.MethodPost, secret, drillJob(`{"echo":1}`)); res.Body.String() != "1" {
		t.Errorf("got %s", res.Body)
	}
}

func TestHTTPTakesNoWorkWhileATrainThatWasGivenUpStillRuns(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		release := make(chan int)
		stuck := train.Define[int, int]("stuck", train.Policy{Timeout: time.Second})
		send := serve(t, stuck.Handle(func(context.Context, int) (int, error) { return <-release, nil }))
		post := func(body string) *httptest.ResponseRecorder { return send(t.Context(), http.MethodPost, secret, body) }

		timedOut, during := post(`{"train":"stuck","input":1}`), post(drillJob(`{}`))
		close(release)
		synctest.Wait()
		after := post(drillJob(`{}`))
		if !strings.Contains(timedOut.Body.String(), "Shunt.Timeout") || during.Code != http.StatusTooManyRequests || after.Code != http.StatusOK {
			t.Errorf("got %s, then %d, then %d", timedOut.Body, during.Code, after.Code)
		}
	})
}

func TestADirectCallThatNothingElseLimitsIsStopped(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		stuck := train.Define[int, int]("stuck", train.Policy{}).Handle(func(ctx context.Context, _ int) (int, error) {
			<-ctx.Done()
			return 0, ctx.Err()
		})
		w := testkit.Must(worker.New(worker.Config{Getenv: noEnvironment, Logger: slog.New(slog.DiscardHandler)}, stuck))
		reply, began := httptest.NewRecorder(), time.Now()
		testkit.Must(w.HTTP(worker.Auth{InFront: true})).ServeHTTP(reply,
			httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"train":"stuck","input":1}`)))
		testkit.Mentions(t, reply.Body.String(), "Shunt.Timeout")
		testkit.Equal(t, "its time", time.Since(began), 15*time.Minute)
	})
}
