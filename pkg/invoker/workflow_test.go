package invoker_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/aws/smithy-go"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

const request = `{"train":"t","id":"a","input":7}`

// direct calls the invoker, and returns the output or else the error's type.
func direct(s *stack, payload string) (result, message string) {
	output, failed := s.Invoke("invoker", []byte(payload))
	if failed != nil {
		return failed.Type, failed.Message
	}
	return string(output), ""
}

func answers(t *testing.T, s *stack, want string) string {
	t.Helper()
	got, message := direct(s, request)
	testkit.Equal(t, "the answer", got, want)
	return message
}

func TestADirectCallIsRefusedWithTheCause(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults))
		answers(t, s, "7")
		for payload, cause := range map[string]string{
			`{"train":"t","input":1}`:                `needs an \"id\"`,
			`{"train":"t","id":"b"}`:                 `\"input\" is missing`,
			`{"train":"u","id":"b","input":1}`:       `unknown train`,
			`{"train":"t","id":"a","input":8}`:       `another train or input`,
			`{"Records":[{"eventSource":"aws:s3"}]}`: `\"train\" is missing`,
		} {
			result, message := direct(s, payload)
			testkit.Equal(t, payload, result, "Shunt.Permanent")
			testkit.Mentions(t, message, cause)
		}
	})
}

func TestADirectCallRunsOneAttemptAndNeverRepeatsASuccess(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", train.Policy{Attempts: 1}, errTransient, errPermanent, nil))
		_, own := s.Invoke("worker", []byte(`{"train":"t","input":7}`))
		testkit.Equal(t, "the worker's own payload", answers(t, s, own.Type), own.Message)
		time.Sleep(30 * time.Minute)
		testkit.Equal(t, "state", s.Job("a").State, job.Failed)
		testkit.Equal(t, "runs that nobody asked for", s.Runs("a"), 1)

		answers(t, s, "Shunt.Permanent")
		answers(t, s, "7")
		answers(t, s, "7")
		testkit.Equal(t, "history", history(s.Expect("a", job.Succeeded, 3)), "Failed/Transient Failed/Permanent Succeeded")
	})
}

func TestADirectCallForARunningOrPausedJobIsTransient(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Train("t", defaults, func(context.Context) error {
			testkit.Mentions(t, answers(t, s, "Shunt.Transient"), "running")
			return nil
		}))
		testkit.Must(s.Admin.Pause(t.Context(), "t"))
		testkit.Mentions(t, answers(t, s, "Shunt.Transient"), "pause t")
		testkit.Must(s.Admin.Resume(t.Context(), "t"))
		time.Sleep(5 * time.Second)
		answers(t, s, "7")
		s.Expect("a", job.Succeeded, 1)
	})
}

func TestADirectJobWhoseOutcomeIsUnknownDiesUnlessItIsIdempotent(t *testing.T) {
	for name, c := range map[string]struct {
		lambda func() (any, error)
		reason job.Reason
	}{
		"a broken call": {func() (any, error) { return nil, errors.New("reset") }, job.Zombie},
		"an exit":       {func() (any, error) { return functionError(`{"errorType":"Runtime.ExitError"}`), nil }, job.Zombie},
		"a timeout":     {func() (any, error) { return functionError(`{"errorType":"Sandbox.Timedout"}`), nil }, job.Timeout},
	} {
		for _, policy := range []train.Policy{defaults, idempotent} {
			t.Run(name, func(t *testing.T) {
				remote(t, func(t *testing.T, s *stack) {
					s.Deploy(script("t", policy))
					onInvoke(s, func(int32, func() (any, error)) (any, error) { return c.lambda() })
					answers(t, s, "Shunt."+string(c.reason))
					s.Intercept(nil)
					time.Sleep(10 * time.Minute)
					testkit.Equal(t, "runs that the reaper started", s.Runs("a"), 0)
					if policy.Idempotent {
						answers(t, s, "7")
						return
					}
					testkit.Mentions(t, answers(t, s, "Shunt."+string(c.reason)), `"id":"a"`)
					s.Expect("a", c.reason, 0)
				})
			})
		}
	}
}

func TestADirectJobThatIsLeftFailedExpires(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults, errTransient))
		answers(t, s, "Shunt.Transient")
		s.Skip(14 * 24 * time.Hour)
		time.Sleep(2 * time.Minute)
		_, err := s.Admin.Get(t.Context(), "a")
		testkit.Equal(t, "gone", errors.Is(err, admin.ErrNotFound), true)
		for _, it := range s.Items("job#a") {
			testkit.Equal(t, it.Text("sk")+" expires", it["expires"] != nil, true)
		}
	})
}

func withToken(token string) string {
	return `{"train":"t","id":"a","input":7,"taskToken":"` + token + `"}`
}

func onlyAnswer(t *testing.T, s *stack) stacktest.Answer {
	t.Helper()
	if all := s.Answers(); len(all) != 1 {
		t.Fatalf("got the answers %+v, want one", all)
	}
	return s.Answers()[0]
}

func TestATaskGetsTheOutputAfterShuntsOwnRetries(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults, errTransient, errTransient, nil))
		s.SendBody(withToken("one"))
		s.Expect("a", job.Succeeded, 3)
		testkit.Equal(t, "answer", onlyAnswer(t, s), stacktest.Answer{Token: "one", Output: "7"})
	})
}

func TestADeadJobFailsItsTaskWithTheReason(t *testing.T) {
	for body, want := range map[string]string{
		withToken("one"):                  "Shunt.MaxRetriesExceeded",
		`{"train":"t","taskToken":"one"}`: "Shunt.FatalError",
		`{"train":7,"taskToken":"one"}`:   "Shunt.FatalError",
	} {
		remote(t, func(t *testing.T, s *stack) {
			s.Deploy(script("t", defaults, errConflict))
			s.SendBody(body)
			time.Sleep(time.Minute)
			testkit.Equal(t, "error", onlyAnswer(t, s).Error, want)
			testkit.Mentions(t, onlyAnswer(t, s).Cause, `"message":`)
		})
	}
}

func TestEveryTokenIsAnswered(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Train("t", defaults, lasting(20*time.Second)))
		s.Refuse(time.Hour, "invoker", "SendTask") // as if it crashed between the result and the callback
		for _, token := range []string{"first", "while it runs", "after it ended"} {
			s.SendBody(withToken(token))
			time.Sleep(15 * time.Second)
		}
		time.Sleep(5 * time.Minute)
		answered := map[stacktest.Answer]bool{}
		for _, answer := range s.Answers() {
			answered[answer] = answer.Output == "7"
		}
		testkit.Equal(t, "tokens answered", len(answered), 3)
		s.Expect("a", job.Succeeded, 1)
		testkit.Equal(t, "left over", s.DueEntries()+len(s.Messages(fakeaws.JobQueue)), 0)
	})
}

func TestAnExpiredTokenIsLoggedAndTheRecordStands(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults))
		s.Intercept(func(_ string, input any, next func() (any, error)) (any, error) {
			if _, ok := input.(*sfn.SendTaskSuccessInput); ok {
				return nil, &types.TaskTimedOut{}
			}
			return next()
		})
		s.SendBody(withToken("old"))
		s.Expect("a", job.Succeeded, 1)
		testkit.Mentions(t, s.Logs(), "has expired")
		testkit.Equal(t, "due entries", s.DueEntries(), 0)
	})
}

func TestAnOutputTooLargeForATaskFailsTheTaskAndNotTheJob(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults))
		s.SendBody(`{"train":"t","id":"big","taskToken":"one","input":` + quoted(262_145) + `}`)
		s.Expect("big", job.Succeeded, 1)
		testkit.Equal(t, "error", onlyAnswer(t, s).Error, "Shunt.OutputTooLarge")
		testkit.Mentions(t, onlyAnswer(t, s).Cause, `"big"`, "262145 bytes")
	})
}

func TestFailingCallbacksDoNotStarveRecovery(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults), script("once", train.Policy{Attempts: 1}, errConflict, nil))
		dead := s.Expect(s.Enqueue("once", "1"), job.MaxRetriesExceeded, 1).ID
		s.Intercept(func(from string, input any, next func() (any, error)) (any, error) {
			switch op := fakeaws.Operation(input); {
			case strings.HasPrefix(op, "SendTask"):
				time.Sleep(900 * time.Millisecond) // the SDK's retries
				return nil, stacktest.ErrDown
			case from == "test" && op == "SendMessage":
				return nil, stacktest.ErrDown
			}
			return next()
		})
		for i := range 1100 {
			s.SendBody(fmt.Sprintf(`{"train":"t","id":"j%d","input":1,"taskToken":"k%d"}`, i, i))
		}
		time.Sleep(time.Minute)
		testkit.Must(s.Admin.Requeue(t.Context(), dead, admin.RequeueOptions{})) // its reference is left owed
		time.Sleep(20 * time.Minute)
		testkit.Equal(t, "the requeued job after 20 minutes", s.Job(dead).State, job.Succeeded)
	})
}

func TestATokenThatIsAlwaysRefusedDoesNotFailTheReaper(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults, errPermanent))
		s.Intercept(func(_ string, input any, next func() (any, error)) (any, error) {
			if strings.HasPrefix(fakeaws.Operation(input), "SendTask") {
				return nil, &smithy.GenericAPIError{Code: "KmsAccessDeniedException"}
			}
			return next()
		})
		s.SendBody(`{"train":"t","id":"j","input":1,"taskToken":"k"}`)
		time.Sleep(time.Minute)
		s.Skip(400 * 24 * time.Hour)
		if _, failed := s.Invoke("reaper", []byte("{}")); failed != nil {
			t.Errorf("400 days later the reaper still fails: %s", failed.Message)
		}
	})
}
