package invoker_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/smithy-go"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// service is something that trains call, which is down until it is up.
type service struct {
	up    atomic.Bool
	calls atomic.Int32
}

func (v *service) call(context.Context) error {
	if v.calls.Add(1); v.up.Load() {
		return nil
	}
	return errTransient
}

func activeHolds(t *testing.T, s *stack) string {
	var names []string
	for _, h := range testkit.Must(s.Admin.Holds(t.Context())) {
		if h.Active {
			names = append(names, string(h.Kind)+" "+h.Name)
		}
	}
	return strings.Join(names, ", ")
}

func TestAnOpenCircuitHoldsItsJobsAndProbesOnceForTheFleet(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		var bank service
		shared := train.Policy{Circuit: "bank", Attempts: 10}
		handlers := []train.Handler{stacktest.Train("pay", shared, bank.call), stacktest.Train("refund", shared, bank.call), script("mail", defaults)}
		s.Deploy(handlers...)
		ids := s.EnqueueMany("pay", "pay-", 10)
		time.Sleep(time.Second)
		testkit.Equal(t, "holds", activeHolds(t, s), "circuit bank")

		s.Deploy(handlers...) // new processes learn of it from the table
		ids = append(ids, s.EnqueueMany("refund", "refund-", 30)...)
		s.Expect(s.Enqueue("mail", "1"), job.Succeeded, 1)
		time.Sleep(28 * time.Second)
		testkit.Equal(t, "calls before the first probe", bank.calls.Load(), 10)
		testkit.Equal(t, "held by", s.Job("refund-0").HeldBy, "circuit bank")
		testkit.Equal(t, "messages while held", len(s.Messages(fakeaws.JobQueue)), 0)

		time.Sleep(5 * time.Second)
		ids = append(ids, s.EnqueueMany("pay", "more-", 30)...)
		time.Sleep(time.Second)
		testkit.Equal(t, "calls after three batches met a circuit that was due", bank.calls.Load(), 11)
		time.Sleep(5 * time.Minute) // probes are due 60 s and then 120 s after the last, and go out with the reaper
		testkit.Equal(t, "calls after two more probes", bank.calls.Load(), 13)

		bank.up.Store(true)
		for _, id := range ids {
			testkit.Equal(t, id, s.Finish(id).State, job.Succeeded)
		}
		testkit.Equal(t, "calls in all", int(bank.calls.Load()), 13+len(ids))
		testkit.Equal(t, "holds in the end", activeHolds(t, s), "")
	})
}

func TestAnotherProbeGoesOutIfOneDies(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		var bank service
		s.Deploy(stacktest.Train("t", idempotent, bank.call))
		ids := s.EnqueueMany("t", "", 10)
		time.Sleep(5 * time.Second)
		bank.up.Store(true)
		onInvoke(s, func(n int32, next func() (any, error)) (any, error) {
			if n == 1 { // its invoker records nothing more, of the job or the probe
				s.Refuse(80*time.Second, "invoker", append(table, "Change")...)
				return nil, errors.New("reset")
			}
			return next()
		})
		for _, id := range ids {
			testkit.Equal(t, id, s.Finish(id).State, job.Succeeded)
		}
	})
}

func TestASuccessThatBeganBeforeTheCircuitOpenedDoesNotCloseIt(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		shared := train.Policy{Circuit: "bank"}
		s.Deploy(stacktest.Train("slow", shared, lasting(20*time.Second)), script("down", shared, errTransient))
		slow := s.Enqueue("slow", "1")
		time.Sleep(time.Second)
		s.EnqueueMany("down", "", 10)
		s.Expect(slow, job.Succeeded, 1)
		testkit.Equal(t, "holds", activeHolds(t, s), "circuit bank")
	})
}

func TestTheCircuitStaysClosed(t *testing.T) {
	oneIn20 := func(ctx context.Context) error {
		if id := train.JobID(ctx); id[len(id)-1] == '0' && id[max(0, len(id)-2)]%2 == 0 {
			return errTransient
		}
		return nil
	}
	for name, c := range map[string]struct {
		handler train.Handler
		jobs    int
	}{
		"when one job in twenty always fails": {stacktest.Train("t", defaults, oneIn20), 400},
		"for permanent failures":              {script("t", defaults, errPermanent), 30},
		"for conflicts":                       {script("t", defaults, errConflict), 30},
		"when classes are ignored":            {script("t", train.Policy{IgnoreClass: true}, errTransient), 30},
		"below ten attempts":                  {script("t", train.Policy{Attempts: 1}, errTransient), 9},
	} {
		t.Run(name, func(t *testing.T) {
			remote(t, func(t *testing.T, s *stack) {
				s.Deploy(c.handler)
				s.EnqueueMany("t", "", c.jobs)
				time.Sleep(55 * time.Second)
				testkit.Equal(t, "jobs still waiting", len(testkit.Must(s.Admin.Page(t.Context(), admin.Filter{State: job.Waiting}, "", 0)).Jobs), 0)
				testkit.Equal(t, "a circuit opened", strings.Contains(s.Logs(), "circuit opened"), false)
			})
		})
	}
}

func TestFailuresInManyProcessesAddUpToOpenTheCircuit(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		handler := stacktest.Train("t", train.Policy{Timeout: time.Second}, lasting(time.Minute))
		for range 10 {
			testkit.Equal(t, "holds so far", activeHolds(t, s), "")
			s.Deploy(handler)
			s.Expect(s.Enqueue("t", "1"), job.Timeout, 1)
		}
		testkit.Equal(t, "holds", activeHolds(t, s), "circuit t")
	})
}

func TestAJobWhoseLifetimeEndsBehindAnOpenCircuitSaysSo(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", train.Policy{Lifetime: 20 * time.Second}, errTransient))
		for _, id := range s.EnqueueMany("t", "", 10) {
			testkit.Equal(t, "needs inspection", s.Expect(id, job.CircuitBreakerOpen, 1).NeedsInspection, false)
		}
	})
}

func TestAnOperatorClosesACircuit(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		var bank service
		s.Deploy(stacktest.Train("t", defaults, bank.call))
		ids := s.EnqueueMany("t", "", 10)
		time.Sleep(10 * time.Second)
		bank.up.Store(true)
		testkit.Equal(t, "closed", testkit.Must(s.Admin.CloseCircuit(t.Context(), "t")), true)
		time.Sleep(time.Second)
		testkit.Equal(t, "state", s.Job(ids[0]).State, job.Succeeded)
		testkit.Equal(t, "closed again", testkit.Must(s.Admin.CloseCircuit(t.Context(), "t")), false)
		testkit.Equal(t, "action", testkit.Must(s.Admin.Holds(t.Context()))[0].Actions[0].By, "tester")
	})
}

func TestAPauseTakesHoldWithinFiveSecondsAndSpendsNeitherAttemptsNorLifetime(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", train.Policy{Attempts: 2, Lifetime: time.Minute, Backoff: 20 * time.Second}, errConflict, nil), script("other", defaults))
		retrying := s.Enqueue("t", "1")
		time.Sleep(time.Second)
		testkit.Must(s.Admin.Pause(t.Context(), "t"))
		time.Sleep(5 * time.Second)
		fresh := s.Enqueue("t", "2")
		s.Expect(s.Enqueue("other", "1"), job.Succeeded, 1)
		time.Sleep(2 * time.Minute)
		s.Skip(72 * time.Hour)
		testkit.Equal(t, "runs while paused", s.Runs(retrying)+s.Runs(fresh), 1)
		testkit.Equal(t, "holds", activeHolds(t, s), "pause t")

		s.Expect(s.Enqueue("other", "1"), job.Succeeded, 1) // the invoker has just seen the pause
		testkit.Must(s.Admin.Resume(t.Context(), "t"))
		time.Sleep(time.Second)
		testkit.Equal(t, "runs a second after the resume", s.Runs(retrying)+s.Runs(fresh), 3)
		s.Expect(retrying, job.Succeeded, 2)
		s.Expect(fresh, job.Succeeded, 2)
	})
}

func TestAFewFailuresAmongManyDirectCallsLeaveTheCircuitClosed(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		h := stacktest.Train("t", defaults, func(ctx context.Context) error {
			time.Sleep(2 * time.Second)
			if strings.HasPrefix(train.JobID(ctx), "bad") {
				return errTransient
			}
			return nil
		})
		var all sync.WaitGroup
		for i := range 200 { // a Map state: one direct call for each process
			s.Deploy(h)
			id := fmt.Sprint("good", i)
			if i%20 == 19 {
				id = fmt.Sprint("bad", i)
			}
			all.Go(func() { direct(s, fmt.Sprintf(`{"train":"t","id":%q,"input":1}`, id)) })
			time.Sleep(time.Millisecond)
		}
		all.Wait()
		for _, hold := range testkit.Must(s.Admin.Holds(t.Context())) {
			if hold.Active {
				t.Errorf("10 of 200 failed, and the circuit opened on %d of %d", hold.Unhealthy, hold.Attempts)
			}
		}
	})
}

func TestRetriesOfAFewJobsDoNotOpenTheCircuitWhileTheRestAreStillRunning(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Train("t", defaults, func(ctx context.Context) error {
			if id := train.JobID(ctx); id[len(id)-1] == '0' && id[max(0, len(id)-2)]%2 == 0 {
				return errTransient
			}
			return stacktest.Sleep(ctx, 15*time.Second)
		}))
		s.EnqueueMany("t", "", 100)
		time.Sleep(20 * time.Second)
		testkit.Equal(t, "holds", activeHolds(t, s), "")
	})
}

func TestJobsBehindACircuitThatWasTurnedOffAreReleased(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		var bank service
		s.Deploy(stacktest.Train("t", train.Policy{Lifetime: 30 * time.Minute}, bank.call))
		ids := s.EnqueueMany("t", "a", 10)
		time.Sleep(time.Second)
		ids = append(ids, s.EnqueueMany("t", "b", 90)...)
		time.Sleep(10 * time.Second)
		bank.up.Store(true)
		s.Deploy(stacktest.Train("t", train.Policy{Lifetime: 30 * time.Minute, NoCircuit: true}, bank.call))
		time.Sleep(40 * time.Minute)
		got := map[string]int{}
		for _, id := range ids {
			j := s.Job(id)
			got[string(j.State)+string(j.Reason)]++
		}
		if got["Succeeded"] != 100 {
			t.Errorf("with a healthy service: %v; holds: %s", got, activeHolds(t, s))
		}
	})
}

func TestAProbeThatNeverStartedDoesNotCloseTheCircuit(t *testing.T) {
	for name, invoke := range map[string]func(in *lambda.InvokeInput, next func() (any, error)) (any, error){
		"Lambda refuses": func(*lambda.InvokeInput, func() (any, error)) (any, error) {
			return nil, &smithy.GenericAPIError{Code: "ResourceNotReadyException"}
		},
		"the worker cannot start": func(*lambda.InvokeInput, func() (any, error)) (any, error) {
			return &lambda.InvokeOutput{FunctionError: new("Unhandled"), Payload: []byte(`{"errorType":"Runtime.InvalidEntrypoint"}`)}, nil
		},
		"the request comes too late": func(in *lambda.InvokeInput, next func() (any, error)) (any, error) {
			in.Payload = regexp.MustCompile(`"deadline":"\d{4}`).ReplaceAll(in.Payload, []byte(`"deadline":"1999`))
			return next()
		},
	} {
		t.Run(name, func(t *testing.T) {
			remote(t, func(t *testing.T, s *stack) {
				var bank service
				s.Deploy(stacktest.Train("t", defaults, bank.call))
				s.EnqueueMany("t", "", 10)
				time.Sleep(10 * time.Second)
				var probes atomic.Int32
				s.Intercept(func(_ string, input any, next func() (any, error)) (any, error) {
					if in, ok := input.(*lambda.InvokeInput); ok {
						probes.Add(1)
						return invoke(in, next)
					}
					return next()
				})
				time.Sleep(55 * time.Second)
				testkit.Equal(t, "a probe went out", probes.Load() > 0, true)
				testkit.Equal(t, "calls", bank.calls.Load(), 10)
				testkit.Equal(t, "holds", activeHolds(t, s), "circuit t")
			})
		})
	}
}
