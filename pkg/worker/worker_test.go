package worker_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/shunt/shunt/pkg/internal/testsupport/golden"
	"github.com/shunt/shunt/pkg/internal/text"
	"github.com/shunt/shunt/pkg/train"
	"github.com/shunt/shunt/pkg/worker"
)

func TestADirectCallerGetsTheOutputAsItIs(t *testing.T) {
	for _, value := range []string{
		`null`, `9007199254740993`, `123456789012345678901234567890.5`, `"<a&b>"`, `{"errorMessage":"a","errorType":"Shunt.Permanent"}`,
	} {
		if got := invoke(t, newWorker(t, io.Discard), drillJob(`{"echo":`+value+`}`)); got != (answer{Output: value}) {
			t.Errorf("got %+v, want %s", got, value)
		}
	}
}

func TestADirectCallIsNotRunBeforeItsTime(t *testing.T) {
	w := newWorker(t, io.Discard)
	invoke(t, w, drillJob(`{"echo":1},"at":"2999-01-01T00:00:00\u002B01:00"`)).failed(t, "Shunt.Transient", "not due yet")
	if got := invoke(t, w, drillJob(`{"echo":1},"at":"2001-01-01T00:00:00Z"`)); got.Output != "1" {
		t.Errorf("once it is due, got %+v", got)
	}
}

func TestTheAnswersKeepTheirFormat(t *testing.T) {
	w := newWorker(t, io.Discard)
	golden.Check(t, "success.json", []byte(invoke(t, w, claimedDrill(`{"echo":{"cents":1}}`)).Output))
	golden.Check(t, "throttled.json", text.MustJSON(invoke(t, w, claimedDrill(`{"fail":"throttled"}`))))
	golden.Check(t, "zombie.json", text.MustJSON(invoke(t, w, claimedDrill(`{"fail":"uncertain"}`))))
	golden.Check(t, "unknown-train.json", text.MustJSON(invoke(t, w, `{"train":"drll","input":null}`)))
}

func TestABadRequestIsPermanentAndNamesItsCause(t *testing.T) {
	for request, want := range map[string]string{
		``:                              "not JSON",
		`{"train":"drill"`:              "not JSON",
		`[1]`:                           "not a JSON object",
		`{"input":1}`:                   `"train" is missing`,
		`{"train":"drill"}`:             `"input" is missing`,
		`{"train":"x","input":1}`:       "the known trains are drill",
		drillJob(`{"fail":7}`):          `field "fail": a JSON number does not fit string`,
		drillJob(`{"when":"tomorrow"}`): `field "when"`,
		drillJob(`[]`):                  "a JSON array does not fit",
		drillJob(`{},"shuntClaim":7`):   "shuntClaim",
	} {
		invoke(t, newWorker(t, io.Discard), request).failed(t, "Shunt.Permanent", want)
	}
}

func TestNeitherLogNorErrorHoldsTheInput(t *testing.T) {
	const card = "4242424242424242424242"
	for _, input := range []string{
		`{"echo":"%s"}`, `{"fail":"throttled","echo":"%s"}`, `{"fail":"panic","echo":"%s"}`, `{"fail":%s}`,
		`{"when":"%s"}`, `{"port":"%s"}`, `{"port":"x%s"}`, `{"port":%s}`, `"%s"`, `{"echo":"%s"`,
	} {
		var log bytes.Buffer
		got := invoke(t, newWorker(t, &log), drillJob(fmt.Sprintf(input, card)))
		if all := log.String() + got.Message; log.Len() == 0 || strings.Contains(all, card) {
			t.Errorf("%s: the log is empty, or the input shows: %s", input, all)
		}
	}
}

func TestEveryLogLineIsJSONThatNamesTheAttempt(t *testing.T) {
	type names struct {
		JobID, Train string
		Attempt      int
	}
	for request, attempt := range map[string]int{claimedDrill(`{"fail":"throttled"}`): 3, drillJob(`{}`): 1} {
		var log bytes.Buffer
		invoke(t, newWorker(t, &log), request)
		if direct := strings.Contains(log.String(), `"direct":true`); direct != (request == drillJob(`{}`)) {
			t.Errorf("%s: direct is %t", request, direct)
		}
		var lines []names
		for line := range bytes.Lines(log.Bytes()) {
			var n names
			if err := json.Unmarshal(line, &n); err != nil {
				t.Fatal(err)
			}
			lines = append(lines, n)
		}
		if len(lines) != 2 || lines[0].JobID == "" || lines[0] != lines[1] || lines[0] != (names{lines[0].JobID, "drill", attempt}) {
			t.Errorf("the train's line and the worker's are %+v", lines)
		}
	}
}

func TestACheckpointInADirectCallRunsUnsavedUnderAKeyOfItsOwn(t *testing.T) {
	w, request := newWorker(t, io.Discard), drillJob(`{"fail":"checkpoint"}`)
	if first, second := invoke(t, w, request), invoke(t, w, request); first.Output == "" || first == second {
		t.Errorf("got %+v and %+v, want two different keys", first, second)
	}
}

func TestACheckpointInAJobIsRefusedWithoutATable(t *testing.T) {
	invoke(t, newWorker(t, io.Discard), claimedDrill(`{"fail":"checkpoint"}`)).failed(t, "Shunt.Permanent", "was not run", "SHUNT_TABLE")
}

func TestAWorkerNeedsHandlersOnlyForItsOwnTrains(t *testing.T) {
	all := train.NewSet(drill, train.Define[int, int]("pay", train.Policy{Worker: "payments"}))
	if _, err := worker.New(worker.Config{Getenv: noEnvironment, Trains: all}, drill); err != nil {
		t.Error(err)
	}
	if _, err := worker.New(worker.Config{Getenv: noEnvironment, Trains: all, Name: "payments"}, drill); err == nil {
		t.Error("the payments worker started with no handler for pay")
	}
}

func BenchmarkInvoke(b *testing.B) {
	type line struct {
		SKU      string `json:"sku"`
		Quantity int    `json:"quantity"`
		Note     string `json:"note"`
	}
	echo := train.Define[[]line, []line]("echo", train.Policy{})
	w := newWorker(b, io.Discard, echo.Handle(func(_ context.Context, in []line) ([]line, error) { return in, nil }))
	const item = `{"sku":"A-1042","quantity":12,"note":"leave it with the neighbour at number 7, and ring twice, ok"},`
	for _, size := range []struct {
		name  string
		bytes int
	}{{"1KB", 1000}, {"100KB", 100_000}, {"1MiB", 1 << 20}} {
		b.Run(size.name, func(b *testing.B) {
			input := "[" + strings.TrimSuffix(strings.Repeat(item, size.bytes/len(item)), ",") + "]"
			request := []byte(strings.Replace(claimedDrill(input), "drill", "echo", 1))
			b.SetBytes(int64(len(request)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := w.Invoke(b.Context(), request); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
