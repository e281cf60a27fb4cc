package checks

import (
	"cmp"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/local"
)

// workflows is moto's Step Functions joined to a local stack. Its tasks reach the stack's functions and queue, and the
// stack's callbacks reach it.
type workflows struct {
	stack
	client *sfn.Client

	mu      sync.Mutex
	runs    int    // calls of the worker, by anyone
	loseOne bool   // the next answer to a task's Invoke is lost
	cause   string // of the latest SendTaskFailure, since moto keeps only its error
}

func startWorkflows(t *testing.T) *workflows {
	t.Helper()
	f, moto := new(workflows), testkit.FreeAddr()
	f.stack = startStack(t, local.Options{StepFunctions: "http://" + moto, Intercept: f.intercept})
	f.client = sfn.NewFromConfig(f.AWS())

	// moto's tasks call localhost:$MOTO_PORT, whatever port it listens on itself.
	bridge := httptest.NewServer(httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(f.Endpoint))))
	t.Cleanup(bridge.Close)
	_, bridgePort, _ := net.SplitHostPort(bridge.Listener.Addr().String())
	testkit.ServeMoto(t, moto, append(testkit.Confined(t, bridge.URL), "MOTO_PORT="+bridgePort))

	config := strings.NewReader(`{"stepfunctions": {"execute_state_machine": true}, "lambda": {"use_docker": false}}`)
	reply, err := http.Post("http://"+moto+"/moto-api/config", "application/json", config)
	if err != nil {
		t.Fatal(err)
	}
	reply.Body.Close()
	return f
}

func (f *workflows) intercept(call local.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
	f.mu.Lock()
	if call.Operation == "Invoke" && strings.Contains(r.URL.Path, "WorkerFunction") {
		f.runs++
	}
	if call.Operation == "SendTaskFailure" {
		var request struct{ Cause string }
		_ = json.Unmarshal(call.Body, &request) // the stack refuses what does not decode
		f.cause = request.Cause
	}
	lose := f.loseOne && call.Operation == "Invoke" && call.Caller == ""
	f.loseOne = f.loseOne && !lose
	f.mu.Unlock()
	if !lose {
		next.ServeHTTP(w, r)
		return
	}
	next.ServeHTTP(httptest.NewRecorder(), r)
	w.Header().Set("X-Amzn-Requestid", "lost")
	w.Header().Set("X-Amzn-Errortype", "ServiceException")
	http.Error(w, `{"message": "the answer was lost"}`, http.StatusInternalServerError)
}

func (f *workflows) loseNextAnswer() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loseOne = true
}

// placeholders are what a definition needs to know of the stack.
func (f *workflows) placeholders() *strings.Replacer {
	return placeholders(f.Outputs["WorkerFunction"], f.Outputs["InvokerFunction"], f.Outputs["QueueUrl"])
}

// execution is one that has ended.
type execution struct {
	arn, output, err, cause string
	lastState               string
	runs                    int
}

// execute runs a definition. moto has no redrive, but it lets a name be used again. That gives an execution with the
// same id and a fresh retry count, which is what a redriven one has.
func (f *workflows) execute(t *testing.T, definition, name, input string) execution {
	t.Helper()
	return f.executeBy(t, definition, func(machine *string) *string {
		in := &sfn.StartExecutionInput{StateMachineArn: machine, Name: &name, Input: &input}
		return testkit.Must(f.client.StartExecution(t.Context(), in)).ExecutionArn
	})
}

// executeBy runs a definition by start, which takes the state machine's ARN and returns the execution's.
func (f *workflows) executeBy(t *testing.T, definition string, start func(*string) *string) execution {
	t.Helper()
	ctx := t.Context()
	f.mu.Lock()
	f.runs, f.cause = 0, ""
	f.mu.Unlock()
	machine := testkit.Must(f.client.CreateStateMachine(ctx, &sfn.CreateStateMachineInput{
		Name: aws.String("sample"), RoleArn: aws.String("arn:aws:iam::123456789012:role/sample"),
		Definition: aws.String(f.placeholders().Replace(definition)),
	})).StateMachineArn
	// moto cannot start a second execution while it has the first.
	defer func() {
		testkit.Must(f.client.DeleteStateMachine(ctx, &sfn.DeleteStateMachineInput{StateMachineArn: machine}))
	}()

	arn := start(machine)
	var end *sfn.DescribeExecutionOutput
	testkit.Eventually(t, "the execution ends", func() bool {
		end = testkit.Must(f.client.DescribeExecution(ctx, &sfn.DescribeExecutionInput{ExecutionArn: arn}))
		return end.Status != types.ExecutionStatusRunning
	})
	e := execution{arn: *arn, output: aws.ToString(end.Output)}
	for _, event := range testkit.Must(f.client.GetExecutionHistory(ctx, &sfn.GetExecutionHistoryInput{ExecutionArn: arn})).Events {
		if entered := event.StateEnteredEventDetails; entered != nil {
			e.lastState = *entered.Name
		}
		if failed := event.ExecutionFailedEventDetails; failed != nil {
			e.err, e.cause = aws.ToString(failed.Error), aws.ToString(failed.Cause)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	e.runs, e.cause = f.runs, cmp.Or(e.cause, f.cause)
	return e
}
