package checks

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/local"
)

// accessKey is the one that `make sam-local` gives a function, and by which the local stack knows it.
func accessKey(id string) string { return "SHUNTLOCAL" + id }

// emulate starts a function under the runtime interface emulator, as `sam local` does inside its container.
func emulate(t *testing.T, id string, env []string) (invoke func(event string) []byte, log *testkit.Transcript) {
	t.Helper()
	emulator := strings.TrimSpace(string(run(t, nil, "go", "tool", "-n", "aws-lambda-rie")))
	addr := testkit.FreeAddr()
	log = testkit.Serve(t, addr, append(env, "AWS_SAM_LOCAL=true", "AWS_LAMBDA_FUNCTION_TIMEOUT=75"), emulator,
		"--runtime-interface-emulator-address", addr, "--runtime-api-address", testkit.FreeAddr(), testkit.Must(binaries())[id])
	return func(event string) []byte {
		body := bytes.NewReader(testkit.Must(os.ReadFile(filepath.Join("../events", event))))
		reply, err := http.Post("http://"+addr+"/2015-03-31/functions/function/invocations", "application/json", body)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		return testkit.Must(io.ReadAll(reply.Body))
	}, log
}

// withNoEndpoint is what plain `sam local invoke` gives a function, where each !Ref is a logical id. Whatever it tried
// to send to AWS would go to a proxy that fails the test.
func withNoEndpoint(t *testing.T) []string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the function tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return append(testkit.Confined(t, ""), "HTTPS_PROXY="+proxy.URL, "HTTP_PROXY="+proxy.URL,
		"SHUNT_TABLE=Table", "SHUNT_QUEUE_URL=JobQueue", "SHUNT_DLQ_URL=DeadLetterQueue",
		"SHUNT_WORKER=WorkerFunction", "SHUNT_WORKER_TIMEOUT=60", "SHUNT_INVOKER_TIMEOUT=75")
}

func TestWorkerAnswersEachEventWithNoTableAndNoCredentials(t *testing.T) {
	t.Parallel()
	answers := map[string]string{
		"drill.json":           `{"echo":"hello","attempt":1}`,
		"drill-panic.json":     `"errorType":"Shunt.Unclassified"`,
		"drill-transient.json": `"errorType":"Shunt.Transient"`,
		"order.json":           `"totalCents":3000`,
		"order-conflict.json":  `"errorType":"Shunt.Conflict"`,
		"order-declined.json":  `"errorType":"Shunt.Permanent"`,
		"order-throttled.json": `\"throttled\":true`,
	}
	env := slices.DeleteFunc(withNoEndpoint(t), func(variable string) bool { return strings.Contains(variable, "ACCESS_KEY") })
	invoke, _ := emulate(t, "WorkerFunction", env)
	for _, path := range testkit.Must(filepath.Glob("../events/*.json")) {
		event := filepath.Base(path)
		if got, want := invoke(event), answers[event]; want == "" || !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s: got %s, want %q in it", event, got, want)
		}
		delete(answers, event)
	}
	if len(answers) > 0 {
		t.Errorf("events are missing: %v", answers)
	}
}

var otherEvents = []struct {
	function, event, answer string
	job                     string
	state                   job.State
}{
	{"InvokerFunction", "invoker/sqs.json", `{"batchItemFailures":[]}`, "sample-queued", job.Succeeded},
	{"InvokerFunction", "invoker/direct.json", `"totalCents":1500`, "sample-direct", job.Succeeded},
	{"DeadLetterFunction", "deadletter/redriven.json", `{"batchItemFailures":[]}`, "sample-redriven", job.Dead},
	{"ReaperFunction", "reaper/schedule.json", "null", "", ""},
}

func TestOtherFunctionsRunTheirEventsAgainstTheLocalStack(t *testing.T) {
	t.Parallel()
	var callers sync.Map
	s := startStack(t, local.Options{Intercept: func(call local.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		callers.Store(call.Caller, true)
		next.ServeHTTP(w, r)
	}})
	for _, c := range otherEvents {
		t.Run(c.event, func(t *testing.T) {
			env := append(testkit.Confined(t, s.Endpoint), "AWS_ACCESS_KEY_ID="+accessKey(c.function))
			for name, value := range s.Environment(c.function) {
				env = append(env, name+"="+value)
			}
			invoke, _ := emulate(t, c.function, env)
			if got := invoke(c.event); !bytes.Contains(got, []byte(c.answer)) {
				t.Errorf("got %s, want %s in it", got, c.answer)
			}
			if _, known := callers.Load(c.function); !known {
				t.Error("the stack did not know the function by its key, so it did not apply its policies")
			}
			if c.job != "" {
				s.await(t, c.job, c.state)
			}
		})
	}
}

func TestOtherFunctionsRefuseToTouchAWS(t *testing.T) {
	t.Parallel()
	for _, c := range otherEvents {
		t.Run(c.event, func(t *testing.T) {
			invoke, log := emulate(t, c.function, withNoEndpoint(t))
			if got := invoke(c.event); bytes.Contains(got, []byte(c.answer)) {
				t.Errorf("it ran, and answered %s", got)
			}
			testkit.Eventually(t, "it says what to do", func() bool { return strings.Contains(log.String(), "make sam-local") })
		})
	}
}
