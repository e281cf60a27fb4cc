package worker_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/testsupport/awkward"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
	"github.com/shunt/shunt/pkg/worker"
)

// roleVariable makes the test binary a Lambda function.
const roleVariable = "WORKER_TEST_ROLE"

func beFunction(role string) {
	other := train.Define[int, int]("other", train.Policy{})
	switch role {
	case "none":
		worker.Start(worker.Config{})
	case "duplicate":
		worker.Start(worker.Config{}, drill, drill)
	case "missing":
		worker.Start(worker.Config{Trains: train.NewSet(drill, other)}, drill)
	case "nil":
		worker.Start(worker.Config{}, drill, other.Handle(nil))
	default:
		worker.Start(worker.Config{}, drill)
	}
}

// function is a process that runs aws-lambda-go's loop against a stand-in for the Runtime API.
type function struct {
	events  chan []byte
	answers chan answer
	exited  chan struct{}
	process *exec.Cmd
	log     bytes.Buffer
}

func startFunction(t *testing.T, role string, timeout time.Duration) *function {
	f := &function{events: make(chan []byte), answers: make(chan answer, 1), exited: make(chan struct{})}
	api := http.NewServeMux()
	api.HandleFunc("GET /2018-06-01/runtime/invocation/next", func(w http.ResponseWriter, r *http.Request) {
		select {
		case event := <-f.events:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", "request-1")
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(timeout).UnixMilli(), 10))
			_, _ = w.Write(event)
		case <-r.Context().Done():
		}
	})
	api.HandleFunc("POST /2018-06-01/runtime/invocation/request-1/{kind}", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var got answer
		if r.PathValue("kind") == "response" {
			got.Output = string(body)
		} else if err := json.Unmarshal(body, &got); err != nil || len(body) > 32_768 {
			t.Errorf("an error of %d bytes is not a Step Functions cause (%v)", len(body), err)
		}
		f.answers <- got
		w.WriteHeader(http.StatusAccepted)
	})
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)

	f.process = exec.CommandContext(t.Context(), os.Args[0])
	f.process.Env = []string{roleVariable + "=" + role, "AWS_LAMBDA_RUNTIME_API=" + server.Listener.Addr().String(), "GOCOVERDIR=" + t.TempDir()}
	f.process.Stdout, f.process.Stderr = &f.log, &f.log
	if err := f.process.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = f.process.Wait(); close(f.exited) }()
	t.Cleanup(func() { <-f.exited })
	return f
}

func (f *function) invoke(t *testing.T, event []byte) answer {
	t.Helper()
	for events := f.events; ; events = nil {
		select {
		case events <- event:
		case got := <-f.answers:
			return got
		case <-f.exited:
			if len(f.answers) == 0 {
				t.Fatalf("the process died: %.2000s", &f.log)
			}
		case <-time.After(time.Minute):
			t.Fatal("no answer came")
		}
	}
}

func (f *function) awaitFailure(t *testing.T) {
	t.Helper()
	select {
	case <-f.exited:
	case <-time.After(time.Minute):
		t.Fatal("the process lives on")
	}
	if f.process.ProcessState.Success() {
		t.Error("the process ended with status 0")
	}
}

func TestTheRuntimeSendsTheClassAsErrorType(t *testing.T) {
	f := startFunction(t, "drill", time.Minute)
	for _, class := range failure.Classes() {
		f.invoke(t, fmt.Appendf(nil, drillJob(`{"fail":"marked","class":%q}`), class)).failed(t, "Shunt."+string(class))
	}
	f.invoke(t, []byte(drillJob(`{"fail":"uncertain"}`))).failed(t, "Shunt.Zombie")
	if got := f.invoke(t, []byte(drillJob(`{"echo":1}`))); got.Output != "1" {
		t.Errorf("got %+v", got)
	}
}

func TestAwkwardTextDoesNotKillTheProcess(t *testing.T) {
	f := startFunction(t, "drill", time.Minute)
	for name, s := range awkward.Strings {
		f.invoke(t, fmt.Appendf(nil, drillJob(`{"fail":"marked","class":"Conflict","text":%q}`), name)).failed(t, "Shunt.Conflict")
		f.invoke(t, fmt.Appendf(nil, drillJob(`{"fail":"panic","text":%q}`), name)).failed(t, "Shunt.Unclassified")
		if unknownTrain, err := job.New(s, nil).Encode(); err == nil {
			f.invoke(t, unknownTrain).failed(t, "Shunt.Permanent")
		}
	}
}

func TestAfterATrainIgnoresItsContextTheProcessAnswersAndExits(t *testing.T) {
	f := startFunction(t, "drill", 1500*time.Millisecond)
	if d := f.invoke(t, []byte(drillJob(`{"fail":"hang"}`))).failed(t, "Shunt.Timeout", "ignored its context"); d.Junction != "act" {
		t.Errorf("the junction is %q", d.Junction)
	}
	f.awaitFailure(t)
	if want := `"requestId":"request-1"`; !strings.Contains(f.log.String(), want) {
		t.Errorf("%s is missing from %s", want, &f.log)
	}
}

func TestBadHandlersAreRefusedAtStartUp(t *testing.T) {
	for role, want := range map[string]string{
		"none": "no handlers", "duplicate": `"drill" is given twice`, "missing": `"other" is declared, and has no handler`, "nil": "no function",
	} {
		f := startFunction(t, role, time.Minute)
		f.awaitFailure(t)
		var line struct{ Level, Error string }
		if err := json.Unmarshal(f.log.Bytes(), &line); err != nil || line.Level != "ERROR" || !strings.Contains(line.Error, want) {
			t.Errorf("%s: the log is %s (%v)", role, &f.log, err)
		}
	}
}
