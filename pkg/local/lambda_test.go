package local_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/local"
)

func TestAWarmProcessIsReusedByNameOrARN(t *testing.T) {
	r := start(t, local.Options{})
	pid := ask[int](r, order{})
	for _, name := range []string{r.Outputs["ProbeArn"], r.Outputs["ProbeArn"] + ":$LATEST", "Probe"} {
		reply := testkit.Must(r.lambda.Invoke(t.Context(), &lambda.InvokeInput{FunctionName: &name}))
		testkit.Equal(t, name, string(reply.Payload), fmt.Sprint(pid))
		if id, _ := middleware.GetRequestIDMetadata(reply.ResultMetadata); id == "" {
			t.Error("the reply has no request id")
		}
	}
	testkit.Equal(t, "processes", fmt.Sprint(r.Processes()), fmt.Sprint([]local.Process{{Function: "Probe", PID: pid}}))
}

func TestConcurrentInvocationsScaleOut(t *testing.T) {
	r := start(t, local.Options{})
	wait, open := gate(t)
	var calls sync.WaitGroup
	for range 12 {
		calls.Go(func() { ask[int](r, wait) })
	}
	r.awaitLog("waiting", 12)
	testkit.Equal(t, "processes", len(r.Processes()), 12)
	open()
	calls.Wait()
	testkit.Equal(t, "the process of the next invocation", ask[int](r, order{}), ask[int](r, order{}))
}

func TestAFailureIsAFunctionErrorAndTheNextInvocationWorks(t *testing.T) {
	r := start(t, local.Options{})
	for name, c := range map[string]struct {
		order order
		want  string
	}{
		"an error":                   {order{Do: "fail", Size: 3}, `"errorMessage":"xxx"`},
		"an error that fills X-Ray":  {order{Do: "fail", Size: 1<<20 - 500}, `"errorType":"errorString"`},
		"an error in the trailers":   {order{Do: "fail-midway"}, "broken stream"},
		"a panic, which exits after": {order{Do: "panic"}, "on request"},
		"an exit":                    {order{Do: "exit"}, `exit status 3","errorType":"Runtime.ExitError"`},
		"a response over 6 MB":       {order{Do: "large", Size: 6<<20 + 200}, "Function.ResponseSizeTooLarge"},
	} {
		t.Run(name, func(t *testing.T) {
			for range 3 {
				reply := testkit.Must(r.try(t.Context(), c.order))
				testkit.Equal(t, "function error", aws.ToString(reply.FunctionError), "Unhandled")
				testkit.Mentions(t, string(reply.Payload), c.want)
				ask[int](r, order{})
			}
		})
	}
}

func TestATimeoutKillsTheProcess(t *testing.T) {
	t.Parallel()
	r := start(t, with("Timeout", "1"))
	wait, _ := gate(t)
	testkit.Mentions(t, string(testkit.Must(r.try(t.Context(), wait)).Payload), "Sandbox.Timedout", "Task timed out after 1.00 seconds")
	testkit.Equal(t, "processes", len(r.Processes()), 0)
	r.awaitLog("Task timed out", 1)
}

func TestAFailedInitShowsItsStandardError(t *testing.T) {
	r := start(t, local.Options{Env: map[string]string{"FAIL_INIT": "no handler for orders.place"}})
	testkit.Mentions(t, string(testkit.Must(r.try(t.Context(), order{})).Payload), "Runtime.ExitError", "no handler for orders.place")
}

func TestAProcessKilledWhileIdleCostsNoInvocation(t *testing.T) {
	r := start(t, local.Options{})
	if err := syscall.Kill(ask[int](r, order{}), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "it is gone", func() bool { return len(r.Processes()) == 0 })
	ask[int](r, order{})
}

func TestACallerThatHangsUpDoesNotStopTheFunction(t *testing.T) {
	r := start(t, local.Options{})
	wait, open := gate(t)
	ctx, hangUp := context.WithCancel(t.Context())
	var call sync.WaitGroup
	call.Go(func() { testkit.Equal(t, "the call fails", errorOf(r.try(ctx, wait)) != nil, true) })
	r.awaitLog("waiting", 1)
	hangUp()
	call.Wait()
	open()
	r.awaitLog("released", 1)
}

func TestReservedConcurrencyThrottlesANestedCallInsteadOfDeadlocking(t *testing.T) {
	unpolled := project(t, "Type: SQS", "Type: Api") // a poller takes a slot for a moment, to look at its queue
	reserving := func(slots string) *rig {
		return start(t, local.Options{Template: unpolled, Binaries: binaries, Parameters: map[string]string{"Reserved": slots}})
	}
	nested := order{Do: "call", Path: "/2015-03-31/functions/Probe/invocations", Body: order{}}
	testkit.Mentions(t, ask[string](reserving("2"), nested), "200 ")
	testkit.Mentions(t, ask[string](reserving("1"), nested), "429 ", `"Reason":"ReservedFunctionConcurrentInvocationLimitExceeded"`)
	wantType[*types.TooManyRequestsException](t, errorOf(reserving("0").try(t.Context(), order{})))
}

func TestInvokeRefusesWhatLambdaRefuses(t *testing.T) {
	r := start(t, local.Options{})
	invoke := func(name string, kind types.InvocationType, payload string) error {
		return errorOf(r.lambda.Invoke(t.Context(), &lambda.InvokeInput{FunctionName: &name, InvocationType: kind, Payload: []byte(payload)}))
	}
	sized := func(size int) string { return "{}" + strings.Repeat(" ", size-2) }
	wantType[*types.ResourceNotFoundException](t, invoke("Nobody", "", "{}"))
	wantType[*types.InvalidRequestContentException](t, invoke("Probe", "", "{"))
	wantType[*types.RequestTooLargeException](t, invoke("Probe", "", sized(6<<20+1)))
	wantType[*types.RequestTooLargeException](t, invoke("Probe", types.InvocationTypeEvent, sized(1<<20+1)))
	testkit.Equal(t, "a dry run", invoke("Probe", types.InvocationTypeDryRun, sized(6<<20)), nil)
	testkit.Equal(t, "processes", len(r.Processes()), 0)
}

func TestAnEventInvocationRunsInTheBackground(t *testing.T) {
	r := start(t, local.Options{})
	wait, open := gate(t)
	reply := testkit.Must(r.lambda.Invoke(t.Context(), &lambda.InvokeInput{
		FunctionName: r.output("Probe"), InvocationType: types.InvocationTypeEvent, Payload: wait.json(),
	}))
	testkit.Equal(t, "status", reply.StatusCode, http.StatusAccepted)
	open()
	r.awaitLog("released", 1)
}

func TestAFunctionSeesNothingOfTheDevelopersAccount(t *testing.T) {
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE", "AWS_CONFIG_FILE", "HOME", "GITHUB_TOKEN"} {
		t.Setenv(name, "developers-own")
	}
	r := start(t, local.Options{Env: map[string]string{"EXTRA": "given", "AWS_SECRET_ACCESS_KEY": "developers-own"}})
	env := ask[[]string](r, order{Do: "env"})
	if all := strings.Join(env, " "); strings.Contains(all, "developers-own") {
		t.Errorf("the function got %s", all)
	}
	for _, want := range []string{"EXTRA=given", "TABLE=" + r.Outputs["Table"], "AWS_ENDPOINT_URL=" + r.Endpoint, "AWS_EC2_METADATA_DISABLED=true"} {
		testkit.Equal(t, want, slices.Contains(env, want), true)
	}
	testkit.Equal(t, "Environment", string(testkit.Must(json.Marshal(r.Environment("Probe")))),
		fmt.Sprintf(`{"AWS_ENDPOINT_URL":%q,"QUEUE":%q,"TABLE":%q}`, r.Endpoint, r.Outputs["Work"], r.Outputs["Table"]))
}

func TestAVeryLongLineOfOutputIsSplitNotLost(t *testing.T) {
	r := start(t, local.Options{})
	ask[int](r, order{Do: "print", Text: strings.Repeat("y", 600_000) + "\nend"})
	r.awaitLog("end", 1)
	pieces := r.logged("y")
	testkit.Equal(t, "bytes logged", len(strings.Join(pieces, ""))+len(pieces), 600_000)
}

func TestAScheduleKeepsFiringWhateverItsExpression(t *testing.T) {
	t.Parallel()
	ticks := start(t, with("Ticking", "ENABLED")).awaitLog("tick 2", 2)
	if ticks[0] == ticks[1] {
		t.Errorf("both ticks were scheduled for 2%s", ticks[0])
	}
}

func TestAnEventBridgeScheduleSendsItsInput(t *testing.T) {
	t.Parallel()
	template := project(t, "ScheduleV2", "Schedule", "State: !Ref Ticking", "Enabled: true")
	start(t, local.Options{Template: template, Binaries: binaries}).awaitLog("tick <aws.scheduler.scheduled-time>", 1)
}

func TestAFailedEventInvocationIsRetried(t *testing.T) {
	t.Parallel()
	r := start(t, local.Options{})
	testkit.Must(r.lambda.Invoke(t.Context(), &lambda.InvokeInput{
		FunctionName: r.output("Probe"), InvocationType: types.InvocationTypeEvent, Payload: order{Do: "exit"}.json(),
	}))
	r.awaitLog("Runtime exited with error: exit status 3", 3)
}

func BenchmarkInvoke(b *testing.B) {
	r := start(b, local.Options{})
	for b.Loop() {
		ask[int](r, order{})
	}
}
