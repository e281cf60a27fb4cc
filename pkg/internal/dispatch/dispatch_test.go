package dispatch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/dispatch"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
)

func TestAnErrorsCodeSaysWhetherTheWorkerStarted(t *testing.T) {
	eachTransport(t, func(t *testing.T, to connect) {
		for _, c := range []struct {
			want   verdict
			status int
			codes  string
		}{
			{busy, 429, "TooManyRequests"},
			{notStarted, 400, "InvalidRequestContent InvalidParameterValue RecursiveInvocation"},
			{notStarted, 403, "AccessDenied UnrecognizedClient InvalidSignature ExpiredToken"},
			{notStarted, 404, "ResourceNotFound"},
			{notStarted, 409, "ResourceConflict"},
			{notStarted, 413, "RequestTooLarge"},
			{notStarted, 502, `KMSAccessDenied KMSDisabled KMSInvalidState KMSNotFound EC2AccessDenied EC2Throttled EC2Unexpected
				ENILimitReached SubnetIPAddressLimitReached InvalidSubnetID InvalidSecurityGroupID InvalidZipFile InvalidRuntime ResourceNotReady`},
			{unknown, 500, "Service"},
			{unknown, 502, "NewKindOf"},
		} {
			for code := range strings.FieldsSeq(c.codes) {
				answer := answers(c.status, `{"message":"no"}`, "X-Amzn-Errortype", code+"Exception")
				expect(t, code, exchange(t.Context(), t, to, claimed, answer), c.want)
			}
		}
	})
}

func TestACallThatBrokeAfterItWasSentIsUnknownAndNotSentAgain(t *testing.T) {
	eachTransport(t, func(t *testing.T, to connect) {
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		for name, answer := range map[string]http.HandlerFunc{
			"502":    answers(502, "<html>Bad Gateway</html>"),
			"503":    answers(503, ""),
			"504":    answers(504, ""),
			"closed": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
			"reset": func(w http.ResponseWriter, _ *http.Request) {
				conn, _, _ := http.NewResponseController(w).Hijack()
				_ = conn.(*net.TCPConn).SetLinger(0)
				_ = conn.Close()
			},
			"cut short": answers(200, `{"shuntOutput":1}`, "Content-Length", "100"),
		} {
			expect(t, name, exchange(ctx, t, to, claimed, answer), unknown)
		}
		slow := func(_ http.ResponseWriter, r *http.Request) { giveUp(); <-r.Context().Done() }
		expect(t, "the caller gave up", exchange(ctx, t, to, claimed, slow), unknown)
	})
}

func TestWithoutAConnectionTheWorkerWasNotStarted(t *testing.T) {
	eachTransport(t, func(t *testing.T, to connect) {
		untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
		untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
		untrusted.StartTLS()
		defer untrusted.Close()
		plain := httptest.NewServer(http.NotFoundHandler())
		notTLS := strings.Replace(plain.URL, "http", "https", 1)

		expect(t, "an untrusted certificate", to(untrusted.URL).Run(t.Context(), claimed), notStarted)
		expect(t, "a failed handshake", to(notTLS).Run(t.Context(), claimed), notStarted)
		plain.Close()
		expect(t, "a refused connection", to(plain.URL).Run(t.Context(), claimed), notStarted)

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		expect(t, "no time left", to(plain.URL).Run(ctx, claimed), busy)
	})
}

func TestWithoutCredentialsTheWorkerWasNotStarted(t *testing.T) {
	server := httptest.NewServer(answers(200, `{"shuntOutput":1}`))
	defer server.Close()
	worker := lambdaAt(server.URL, func(o *lambda.Options) {
		o.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{}, errors.New("the session has expired")
		})
	})
	expect(t, "no credentials", worker.Run(t.Context(), claimed), notStarted)
}

type opaque struct{}

func (opaque) RoundTrip(*http.Request) (*http.Response, error) { return nil, io.ErrUnexpectedEOF }

func TestAClientThatHidesItsConnectionsMayHaveSent(t *testing.T) {
	worker := dispatch.Worker{Transport: dispatch.HTTP{Client: &http.Client{Transport: opaque{}}, URL: "http://127.0.0.1:0"}}
	expect(t, "opaque", worker.Run(t.Context(), claimed), unknown)
}

func TestHTTPFollowsNoRedirect(t *testing.T) {
	to := func(url string) dispatch.Worker {
		return dispatch.Worker{Transport: dispatch.HTTP{Client: http.DefaultClient, URL: url}}
	}
	for status, want := range map[int]verdict{307: notStarted, 303: unknown} {
		expect(t, fmt.Sprint(status), exchange(t.Context(), t, to, claimed, answers(status, "", "Location", "/other")), want)
	}
}

func TestAnEmptyOrForeignReplyIsNeverSuccess(t *testing.T) {
	eachTransport(t, func(t *testing.T, to connect) {
		notJSON := []string{``, ` `, `Task timed out after 3.00 seconds`, `<html>`, `{"shuntOutput":1`, `{"shuntOutput":1}}`, `{"shuntOutput":tru}`}
		for _, body := range notJSON {
			expect(t, "direct "+body, exchange(t.Context(), t, to, direct, answers(200, body)), unknown)
		}
		for _, body := range append(notJSON, `null`, `{}`, `"ok"`, `{"statusCode":200}`) {
			expect(t, "claimed "+body, exchange(t.Context(), t, to, claimed, answers(200, body)), unknown)
			expect(t, "as an error "+body, exchange(t.Context(), t, to, claimed, functionError(body)), unknown)
		}
	})
}

func TestAnOutputThatLooksLikeAnErrorIsASuccess(t *testing.T) {
	eachTransport(t, func(t *testing.T, to connect) {
		for _, output := range []string{`{"errorType":"Shunt.Permanent","errorMessage":"no"}`, `null`, `9007199254740993`} {
			for body, request := range map[string]wire.Request{output: direct, `{"shuntOutput":` + output + `}`: claimed} {
				got := exchange(t.Context(), t, to, request, answers(200, body, "X-Amzn-Requestid", "r-1"))
				if got.Outcome != job.OutcomeSucceeded || string(got.Output) != output || got.RequestID != "r-1" {
					t.Errorf("%s: got %+v", body, got)
				}
			}
		}
	})
}

func TestAFunctionErrorKeepsItsTypeAndMessage(t *testing.T) {
	ended := func(outcome job.Outcome) verdict { return verdict{wire.Reported, outcome, failure.Unclassified} }
	failed, timeout, zombie := ended(job.OutcomeFailed), ended(job.OutcomeTimeout), ended(job.OutcomeZombie)
	eachTransport(t, func(t *testing.T, to connect) {
		for _, c := range []struct {
			errorType, message string
			want               verdict
		}{
			{"Shunt.Conflict", "from Python", verdict{wire.Reported, job.OutcomeFailed, failure.Conflict}},
			{"Shunt.Cancelled", "stopped", verdict{wire.Reported, job.OutcomeCancelled, ""}},
			{"Shunt.Timeout", "slow", timeout},
			{"Shunt.Zombie", "lost", zombie},
			{"Shunt.HeartbeatFailure", "silent", ended(job.OutcomeHeartbeatFailure)},
			{"Shunt.Novel", "from a later version", failed},
			{"Shunt.Succeeded", "not so", failed},
			{"errorString", "from plain Go", failed},
			{"ValueError", `{"class":"Permanent","message":"quoted"}`, failed},
			{"RuntimeError", "Task timed out after 3.00 seconds", failed},
			{"Runtime.InvalidEntrypoint", "no bootstrap", verdict{wire.Undelivered, job.OutcomeFailed, failure.Unclassified}},
			{"Sandbox.Timedout", "Task timed out after 3.00 seconds", timeout},
			{"Sandbox.Timeout", "timed out", timeout},
			{"", "2027-01-05T09:00:00.000Z 1f Task timed out after 3.00 seconds", timeout},
			{"Runtime.ExitError", "Runtime exited with error: signal: killed", zombie},
			{"Runtime.OutOfMemory", "out of memory", zombie},
			{"Sandbox.Failure", "failed", zombie},
			{"Runtime.Novel", "from a later platform", zombie},
			{"", "RequestId: 1f Process exited before completing request", zombie},
			{"Function.ResponseSizeTooLarge", "too large", verdict{wire.Reported, job.OutcomeFailed, failure.Permanent}},
		} {
			body := fmt.Sprintf(`{"errorType":%q,"errorMessage":%q,"stackTrace":[]}`, c.errorType, c.message)
			got := exchange(t.Context(), t, to, claimed, functionError(body))
			expect(t, body, got, c.want)
			if got.Detail.Type != c.errorType || got.Detail.Message != c.message {
				t.Errorf("%s: got %+v", body, got.Detail)
			}
		}
	})
}
