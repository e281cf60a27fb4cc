package tests

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/local"
	"github.com/shunt/shunt/pkg/producer"
)

type stack struct {
	*local.Stack
	t     *testing.T
	admin *admin.Client
	jobs  *producer.Producer

	mu    sync.Mutex
	calls []local.Call
	logs  []string
}

func start(t *testing.T, mode string, changes ...func(*local.Options)) *stack {
	t.Parallel()
	s := &stack{t: t}
	options := local.Options{
		Template: "../template.yaml", Parameters: map[string]string{"Mode": mode},
		OnLog: func(line local.LogLine) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.logs = append(s.logs, line.Text)
		},
		Intercept: func(call local.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
			s.mu.Lock()
			s.calls = append(s.calls, local.Call{Caller: call.Caller, Operation: call.Operation, Body: slices.Clone(call.Body[:min(len(call.Body), 2000)])})
			s.mu.Unlock()
			next.ServeHTTP(w, r)
		},
	}
	for _, change := range changes {
		change(&options)
	}
	s.Stack = testkit.Must(local.Start(t.Context(), options))
	t.Cleanup(func() {
		if err := s.Close(); err != nil || t.Failed() {
			t.Errorf("%v\n%.20000s", err, strings.Join(s.logs, "\n"))
		}
	})
	parts := testkit.Must(admin.StackOf(s.Outputs))
	s.admin, s.jobs = testkit.Must(admin.New(admin.Config{Stack: parts, AWS: s.AWS()})), producer.New(sqs.NewFromConfig(s.AWS()), parts.QueueURL)
	return s
}

func eachMode(t *testing.T, scenario func(*testing.T, *stack)) {
	t.Parallel()
	for _, mode := range []string{"remote", "in-process"} {
		t.Run(mode, func(t *testing.T) { scenario(t, start(t, mode)) })
	}
}

func drill(id, input string) job.Message {
	return job.New("drill", json.RawMessage(input), job.WithID(id))
}

func (s *stack) enqueue(jobs ...job.Message) { testkit.Must(s.jobs.EnqueueAll(s.t.Context(), jobs)) }

// expect waits for a job to end as Succeeded, or for a reason.
func (s *stack) expect(id string, want any, attempts int) job.Job {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	got, err := s.admin.Wait(ctx, id)
	if err != nil || want != got.State && want != got.Reason || got.AttemptCount != attempts {
		s.t.Fatalf("got %+v (%v), want %v after %d attempts", got, err, want, attempts)
	}
	return testkit.Must(s.admin.Get(ctx, id))
}

func (s *stack) until(what string, happened func() bool) {
	s.t.Helper()
	for limit, tick := time.After(time.Minute), time.Tick(20*time.Millisecond); !happened(); {
		select {
		case <-limit:
			s.t.Fatalf("it never happened that %s", what)
		case <-tick:
		}
	}
}

func (s *stack) logged(parts ...string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.logs, func(line string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	})
}

func TestAJobThatSucceedsAtOnceMakesFourCallsOnTheWire(t *testing.T) {
	s := start(t, "remote")
	// A cold start on a busy machine may outlast a heartbeat, so the job that is counted runs warm.
	s.enqueue(drill("warm-up", "{}"))
	s.expect("warm-up", job.Succeeded, 1)
	testkit.Must(s.jobs.Enqueue(t.Context(), drill("counted", `{"echo":"hello"}`)))
	s.until("the attempt ended", func() bool { return s.logged("attempt ended", "counted") })

	s.mu.Lock()
	defer s.mu.Unlock()
	calls := map[string]int{}
	for _, call := range s.calls {
		if strings.Contains(string(call.Body), "counted") {
			calls[call.Caller+" "+call.Operation]++
		}
	}
	if want := map[string]int{" SendMessage": 1, "InvokerFunction Invoke": 1, "InvokerFunction PutItem": 2}; !maps.Equal(calls, want) {
		t.Errorf("got %v, want %v", calls, want)
	}
}

func TestTheLargestMessageDiesIsRequeuedAndSucceeds(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		echo := `[9007199254740993,"` + strings.Repeat("é", (job.MaxQueuedBytes-110)/2) + `"]`
		s.enqueue(drill("big", `{"fail":"permanent","times":1,"echo":`+echo+`}`))
		s.expect("big", job.FatalError, 1)
		depth := func() int { return testkit.Must(s.admin.Overview(t.Context(), admin.Window{})).DeadLetters }
		s.until("its letter arrived", func() bool { return depth() == 1 })

		testkit.Must(s.admin.Requeue(t.Context(), "big", admin.RequeueOptions{Inspected: true}))
		if j := s.expect("big", job.Succeeded, 2); string(j.Output) != `{"echo":`+echo+`,"attempt":2}` || j.Attempts[1].RequestID == "" {
			t.Errorf("got the output %.100s, from the request %q", j.Output, j.Attempts[1].RequestID)
		}
		s.until("its letter left", func() bool { return depth() == 0 })
	})
}

func TestATrainThatIgnoresItsDeadlineEndsItsProcess(t *testing.T) {
	eachMode(t, func(_ *testing.T, s *stack) {
		s.enqueue(drill("hangs", `{"fail":"hang"}`))
		var hosts []local.Process
		s.until("it started", func() bool {
			status, _ := s.admin.Status(s.t.Context(), "hangs")
			hosts = slices.DeleteFunc(s.Processes(), func(p local.Process) bool {
				return p.Function != map[string]string{"remote": "WorkerFunction", "in-process": "InvokerFunction"}[s.Environment("InvokerFunction")["SHUNT_MODE"]]
			})
			return status.State == job.Running && len(hosts) == 1
		})
		s.expect("hangs", job.Timeout, 1)
		s.until("its process ended", func() bool { return !slices.Contains(s.Processes(), hosts[0]) })
		s.enqueue(drill("next", "{}"))
		s.expect("next", job.Succeeded, 1)
	})
}

func TestInProcessATrainThatKillsTheProcessLeavesItsBatchToTheirLeases(t *testing.T) {
	s := start(t, "in-process")
	again := job.New("drill.idempotent", json.RawMessage(`{"sleepSeconds":4}`), job.WithID("idempotent"))
	// The invoker is called by hand, so that these four are sure to share one batch.
	var event struct{ Records []map[string]string }
	for _, m := range []job.Message{drill("settled", "{}"), drill("unfinished", `{"sleepSeconds":8}`), again, drill("killer", `{"sleepSeconds":3,"fail":"exit"}`)} {
		event.Records = append(event.Records, map[string]string{"messageId": m.ID, "body": string(testkit.Must(m.Encode()))})
	}
	out := testkit.Must(lambda.NewFromConfig(s.AWS()).Invoke(t.Context(), &lambda.InvokeInput{FunctionName: new(s.Outputs["InvokerFunction"]), Payload: testkit.Must(json.Marshal(event))}))
	if out.FunctionError == nil {
		t.Fatalf("the process lived, and answered %s", out.Payload)
	}
	s.expect("settled", job.Succeeded, 1)
	if status := testkit.Must(s.admin.Status(t.Context(), "unfinished")); status.State != job.Running {
		t.Errorf("within its lease it is %s", status.State)
	}
	s.expect("unfinished", job.Zombie, 1)
	s.expect("killer", job.Zombie, 1)
	s.expect("idempotent", job.Succeeded, 2)
}

func TestAnOrderThatIsRetriedSavesItsCheckpointUnderTheTemplatesPolicies(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.enqueue(job.New("orders.place", json.RawMessage(`{"sku":"A-1","ledger":{"status":503,"times":1}}`), job.WithID("order")), job.New("nobody's", 1, job.WithID("unknown")))
		if j := s.expect("order", job.Succeeded, 2); j.Attempts[0].Junction != "charge" || string(j.Checkpoints[0].Output) != string(j.Output) {
			t.Errorf("got %+v", j)
		}
		s.expect("unknown", job.FatalError, 0)
		if s.logged("AccessDenied") || s.logged("A-1") {
			t.Error("a call was denied, or the input was logged")
		}
	})
}

func TestAWorkerThatRefusesToStartFailsItsJobsWithTheCauseAndNoZombie(t *testing.T) {
	s := start(t, "remote", func(o *local.Options) {
		o.Binaries = testkit.Must(local.Build(t.Context(), o.Template, t.TempDir()))
		o.Binaries["WorkerFunction"] = o.Binaries["InvokerFunction"] // which lacks its settings there
	})
	s.enqueue(drill("early", "{}"))
	if j := s.expect("early", job.MaxRetriesExceeded, 3); !strings.Contains(j.Message, "cannot start: SHUNT_INVOKER_TIMEOUT is not set") {
		t.Errorf("got the message %q", j.Message)
	}
}
