package invoker_test

import (
	"context"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// onInvoke answers the nth Invoke, counted from 1, in Lambda's place.
func onInvoke(s *stack, answer func(n int32, next func() (any, error)) (any, error)) *atomic.Int32 {
	var calls atomic.Int32
	s.Intercept(func(_ string, input any, next func() (any, error)) (any, error) {
		if _, ok := input.(*lambda.InvokeInput); !ok {
			return next()
		}
		return answer(calls.Add(1), next)
	})
	return &calls
}

func functionError(payload string) *lambda.InvokeOutput {
	return &lambda.InvokeOutput{FunctionError: aws.String("Unhandled"), Payload: []byte(payload)}
}

func TestWhatLambdaAnswersIsRecordedAndDecidesTheReason(t *testing.T) {
	for name, c := range map[string]struct {
		output    *lambda.InvokeOutput
		err       error
		reason    job.Reason
		attempts  int
		last      string
		errorType string
	}{
		"a class from another language": {functionError(`{"errorType":"Shunt.Permanent","errorMessage":"no"}`), nil, job.FatalError, 1, "Failed/Permanent", "Shunt.Permanent"},
		"no class":                      {functionError(`{"errorType":"KeyError","errorMessage":"sku"}`), nil, job.MaxRetriesExceeded, 2, "Failed/Unclassified", "KeyError"},
		"an unknown class":              {functionError(`{"errorType":"Shunt.Odd","errorMessage":"no"}`), nil, job.MaxRetriesExceeded, 2, "Failed/Unclassified", "Shunt.Odd"},
		"a platform timeout":            {functionError(`{"errorType":"Sandbox.Timedout","errorMessage":"no"}`), nil, job.Timeout, 1, "Timeout/Unclassified", "Sandbox.Timedout"},
		"out of memory":                 {functionError(`{"errorType":"Runtime.OutOfMemory","errorMessage":"no"}`), nil, job.Zombie, 1, "Zombie/Unclassified", "Runtime.OutOfMemory"},
		"never started":                 {nil, &types.KMSAccessDeniedException{}, job.MaxRetriesExceeded, 2, "Failed/Unclassified", ""},
		"a broken call":                 {nil, io.ErrUnexpectedEOF, job.Zombie, 1, "Zombie/Unclassified", ""},
		"a service error":               {nil, &types.ServiceException{}, job.Zombie, 1, "Zombie/Unclassified", ""},
		"an empty reply":                {&lambda.InvokeOutput{}, nil, job.Zombie, 1, "Zombie/Unclassified", ""},
		"a foreign reply":               {&lambda.InvokeOutput{Payload: []byte(`{"ok":true}`)}, nil, job.Zombie, 1, "Zombie/Unclassified", ""},
	} {
		t.Run(name, func(t *testing.T) {
			remote(t, func(t *testing.T, s *stack) {
				s.Deploy(script("t", train.Policy{Attempts: 2}))
				calls := onInvoke(s, func(int32, func() (any, error)) (any, error) { return c.output, c.err })
				j := s.Expect(s.Enqueue("t", "1"), c.reason, 0)
				testkit.Equal(t, "calls", int(calls.Load()), c.attempts)
				testkit.Equal(t, "last attempt", history(job.Job{Attempts: j.Attempts[c.attempts-1:]}), c.last)
				testkit.Equal(t, "error type", j.ErrorType, c.errorType)
			})
		})
	}
}

func TestAnUnknownOutcomeIsAZombieOnlyOnceTheLeaseIsOut(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("once", defaults), script("again", idempotent))
		onInvoke(s, func(n int32, next func() (any, error)) (any, error) {
			if out, err := next(); n > 2 {
				return out, err
			}
			return nil, io.ErrUnexpectedEOF
		})
		once, again := s.Enqueue("once", "1"), s.Enqueue("again", "1")
		time.Sleep(89 * time.Second)
		testkit.Equal(t, "state within the lease", s.Job(once).State, job.Running)
		testkit.Equal(t, "runs within the lease", s.Runs(again), 1)
		testkit.Mentions(t, s.Expect(once, job.Zombie, 1).Message, "lease ran out", "unexpected EOF")
		testkit.Equal(t, "history", history(s.Expect(again, job.Succeeded, 2)), "Zombie/Unclassified Succeeded")
	})
}

func TestLambdasOwnThrottlingSpendsNoAttempt(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", train.Policy{Attempts: 1}))
		onInvoke(s, func(n int32, next func() (any, error)) (any, error) {
			if n <= 2*stacktest.MaxReceives {
				return nil, &types.TooManyRequestsException{}
			}
			return next()
		})
		j := s.Expect(s.Enqueue("t", "1"), job.Succeeded, 1)
		testkit.Equal(t, "attempt number", j.Attempts[0].Number, 1)
	})
}

func TestAnOutputThatLooksLikeAnErrorIsASuccess(t *testing.T) {
	const output = `{"errorMessage":"no","errorType":"Shunt.Permanent"}`
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults))
		testkit.Equal(t, "output", string(s.Expect(s.Enqueue("t", output), job.Succeeded, 1).Output), output)
	})
}

func TestAJobWaitsFiveMinutesForItsTrainToBeDeployed(t *testing.T) {
	old, added := script("old", defaults), script("new", train.Policy{Attempts: 1})
	for name, deploy := range map[string]func(*stack){
		"the invoker lacks it": func(s *stack) { s.Deploy(old) },
		"the worker lacks it":  func(s *stack) { s.Deploy(old, added); s.DeployWorker("worker", old) },
	} {
		t.Run(name, func(t *testing.T) {
			remote(t, func(t *testing.T, s *stack) {
				deploy(s)
				j := s.Expect(s.Enqueue("new", "1"), job.FatalError, 0)
				testkit.Mentions(t, j.Message, `unknown train "new"`, "old")
				if waited := j.UpdatedAt.Sub(j.CreatedAt); waited < 5*time.Minute || waited > 7*time.Minute {
					t.Errorf("it waited %v", waited)
				}

				id := s.Enqueue("new", "2")
				time.Sleep(3 * time.Minute)
				s.Deploy(old, added)
				s.Expect(id, job.Succeeded, 1)
			})
		})
	}
}

func TestATrainRunsOnTheWorkerThatItsDeclarationNames(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Env["SHUNT_WORKER_PAYMENTS"], s.Env["SHUNT_WORKER_PAYMENTS_TIMEOUT"] = "payments-function", "12"
		policy := train.Policy{Worker: "payments"}
		s.Deploy(script("mail", defaults), script("pay", policy, errPermanent))
		s.DeployWorker("payments-function", stacktest.Train("pay", policy, func(ctx context.Context) error {
			deadline, _ := ctx.Deadline()
			testkit.Equal(t, "its own worker's timeout, less the margin", time.Until(deadline), 10*time.Second)
			return nil
		}))
		s.Expect(s.Enqueue("pay", "1"), job.Succeeded, 1)
		s.Expect(s.Enqueue("mail", "1"), job.Succeeded, 1)
	})
}
