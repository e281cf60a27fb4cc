package invoker_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/google/go-cmp/cmp"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

var table = []string{"GetItem", "PutItem", "UpdateItem", "Query"}

func TestAJobThatSucceedsAtOnceCostsOneSendOneInvokeTwoWritesAndNoRead(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("orders.place", defaults))
		s.Finish(s.Enqueue("orders.place", "1")) // a process reads the holds once every few seconds, whatever it runs
		s.TakeUsage()
		invokes := onInvoke(s, func(_ int32, next func() (any, error)) (any, error) { return next() })

		id := s.Enqueue("orders.place", quoted(200), job.WithID("place-order-3f2b8c1e-7d4a-4f0b-9c6e-5a1d2e3f4a5b"))
		time.Sleep(time.Second)
		usage := s.TakeUsage()
		testkit.Equal(t, "calls", cmp.Diff(map[string]int{"SendMessage": 1, "PutItem": 2}, usage.Calls), "")
		testkit.Equal(t, "invokes", invokes.Load(), 1)
		testkit.Equal(t, "write units, the index's included", usage.WriteUnits, 3)
		s.Expect(id, job.Succeeded, 1)
	})
}

func TestHealthyJobsShareOneReadOfTheHoldsEveryFewSeconds(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults))
		for range 200 {
			s.Enqueue("t", "1")
			time.Sleep(100 * time.Millisecond)
		}
		testkit.Equal(t, "calls", cmp.Diff(map[string]int{"SendMessage": 200, "PutItem": 400, "Query": 5}, s.TakeUsage().Calls), "")
	})
}

func TestAWriteThatLandsAndIsSentAgainCountsOnce(t *testing.T) {
	for name, lose := range map[string]func(next func() (any, error)) (any, error){
		"by the SDK":    func(next func() (any, error)) (any, error) { _, _ = next(); return next() },
		"by the engine": func(next func() (any, error)) (any, error) { _, _ = next(); return nil, stacktest.ErrDown },
	} {
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(t *testing.T, s *stack) {
				s.Deploy(script("t", train.Policy{Attempts: 2}, errConflict, nil))
				var seen sync.Map
				s.Intercept(func(_ string, input any, next func() (any, error)) (any, error) {
					if put, ok := input.(*dynamodb.PutItemInput); ok {
						if _, again := seen.LoadOrStore(fakeaws.Item(put.Item).Text("sk")+fakeaws.Item(put.Item).Text("version"), true); !again {
							return lose(next)
						}
					}
					return next()
				})
				testkit.Equal(t, "history", history(s.Expect(s.Enqueue("t", "1"), job.Succeeded, 2)), "Failed/Conflict Succeeded")
			})
		})
	}
}

func TestWithNoTableAtTheClaimTheMessageComesBackEverLater(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults))
		s.Refuse(10*time.Minute, "invoker", table...)
		id := s.Enqueue("t", "1")
		var receives []int
		for range 2 {
			time.Sleep(4 * time.Minute)
			receives = append(receives, s.Messages(fakeaws.JobQueue)[0].Receives)
		}
		if receives[0] < 6 || receives[1] > receives[0]+2 || s.Runs(id) > 0 {
			t.Errorf("after 4 and 8 minutes there were %v receives, and %d runs", receives, s.Runs(id))
		}
		testkit.Equal(t, "history", history(s.Expect(id, job.Succeeded, 1)), "Succeeded")
	})
}

func TestWithNoTableAtTheSettleTheWriteIsRetriedWhileTheInvocationLasts(t *testing.T) {
	for outage, want := range map[time.Duration]any{70 * time.Second: job.Succeeded, 80 * time.Second: job.Zombie} {
		eachMode(t, func(_ *testing.T, s *stack) {
			s.Deploy(stacktest.Train("t", defaults, func(context.Context) error {
				s.Refuse(outage, "invoker", table...)
				return nil
			}))
			s.Expect(s.Enqueue("t", "1"), want, 1)
		})
	}
}

func TestAnInvokerShortOfTimeHandsTheMessageBackUnspent(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", train.Policy{Attempts: 1}))
		id := s.Send(fakeaws.JobQueue, queue.Message{Body: []byte(`{"train":"t","input":1}`), Delay: time.Hour})
		m, _ := s.Redeliver(fakeaws.JobQueue, id, time.Hour)
		output, _ := s.InvokeWithin(30*time.Second, "invoker", stacktest.Event(m))
		testkit.Equal(t, "response", string(output), `{"batchItemFailures":[{"itemIdentifier":"`+id+`"}]}`)
		testkit.Equal(t, "runs", s.Runs(id), 0)
		testkit.Equal(t, "history", history(s.Expect(id, job.Succeeded, 1)), "Succeeded")
	})
}

func TestALetterThatCannotBeSentIsSentByTheReaper(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults, errPermanent))
		s.Refuse(time.Hour, "invoker", "SendMessage")
		id := s.Finish(s.Enqueue("t", "1")).ID
		testkit.Equal(t, "letters at first", len(s.Messages(fakeaws.DeadLetterQueue)), 0)
		time.Sleep(5 * time.Minute)
		s.Expect(id, job.FatalError, 1)
		testkit.Equal(t, "letters in the end", len(s.Messages(fakeaws.DeadLetterQueue)), 1)
	})
}

func TestARetryWhoseMessageIsGoneIsRecoveredByTheReaper(t *testing.T) {
	remote(t, func(_ *testing.T, s *stack) {
		s.Deploy(script("t", defaults, errTransient, nil))
		id := s.Enqueue("t", "1")
		time.Sleep(time.Second)
		s.Delete(fakeaws.JobQueue, s.Messages(fakeaws.JobQueue)[0].Receipt)
		s.Expect(id, job.Succeeded, 2)
	})
}

// stall runs a first attempt whose invoker freezes before it settles, as one can on Managed Instances.
func stall(s *stack, d time.Duration) string {
	onInvoke(s, func(n int32, next func() (any, error)) (any, error) {
		out, err := next()
		if n == 1 {
			time.Sleep(d)
		}
		return out, err
	})
	id := s.Send(fakeaws.JobQueue, queue.Message{Body: []byte(`{"train":"t","input":1}`), Delay: time.Hour})
	m, _ := s.Redeliver(fakeaws.JobQueue, id, time.Hour)
	_, _ = s.InvokeWithin(time.Hour, "invoker", stacktest.Event(m))
	return id
}

func TestALateSuccessStandsIfNothingHasRunSince(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults))
		j := s.Expect(stall(s, 630*time.Second), job.Succeeded, 1)
		testkit.Equal(t, "history", history(j), "Zombie/Unclassified Succeeded+")
		testkit.Equal(t, "letters at first", len(s.Messages(fakeaws.DeadLetterQueue)), 1)
		time.Sleep(3 * time.Minute)
		testkit.Equal(t, "letters in the end", len(s.Messages(fakeaws.DeadLetterQueue)), 0)
	})
}

func TestAnOldAttemptThatReportsAfterANewerOneOnlyJoinsTheHistory(t *testing.T) {
	for _, c := range []struct {
		errs    []error
		want    any
		history string
	}{
		{[]error{nil, errPermanent}, job.FatalError, "Zombie/Unclassified Succeeded+ Failed/Permanent"},
		{[]error{errPermanent, nil}, job.Succeeded, "Zombie/Unclassified Failed/Permanent+ Succeeded"},
	} {
		remote(t, func(t *testing.T, s *stack) {
			s.Deploy(script("t", idempotent, c.errs...))
			j := s.Expect(stall(s, 10*time.Minute), c.want, 2)
			testkit.Equal(t, "history", history(j), c.history)
			expiring := slices.DeleteFunc(s.Items("job#"+j.ID), func(it fakeaws.Item) bool { return it["expires"] == nil })
			testkit.Equal(t, "all items expire", len(expiring) == len(s.Items("job#"+j.ID)), j.State == job.Succeeded)
		})
	}
}

func putOf(input any) fakeaws.Item {
	if in, ok := input.(*dynamodb.PutItemInput); ok {
		return in.Item
	}
	return nil
}

func TestASuccessThatIsNeverRecordedPutsNoExpiryOnTheInput(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Train("t", train.Policy{KeepInput: true}, lasting(6*time.Second)))
		s.Intercept(func(_ string, input any, next func() (any, error)) (any, error) {
			if strings.Contains(putOf(input).Text("doc"), `"state":"Succeeded"`) {
				return nil, stacktest.ErrDown
			}
			return next()
		})
		id := s.Enqueue("t", quoted(8000))
		s.Expect(id, job.Zombie, 1)
		for _, it := range s.Items("job#" + id) {
			if it.Text("expires") != "" {
				t.Errorf("item %s of a Dead job has a TTL", it.Text("sk"))
			}
		}
	})
}

func TestAJobThatSucceedsWhileItsInputIsBeingStoredLeavesNothingBehind(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Train("t", defaults, lasting(5*time.Second+10*time.Millisecond)))
		s.Intercept(func(_ string, input any, next func() (any, error)) (any, error) {
			out, err := next()
			if strings.Contains(putOf(input).Text("sk"), "#chunk#") {
				time.Sleep(30 * time.Millisecond)
			}
			return out, err
		})
		id := s.Enqueue("t", quoted(8000))
		s.Expect(id, job.Succeeded, 1)
		time.Sleep(5 * time.Minute)
		for _, it := range s.Items("job#" + id) {
			if it.Text("expires") == "" {
				t.Errorf("item %s never expires", it.Text("sk"))
			}
		}
	})
}

func TestALargeOutputIsWrittenOnce(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(train.Define[int, string]("t", defaults).Handle(func(context.Context, int) (string, error) {
			time.Sleep(6 * time.Second)
			return strings.Repeat("x", 2<<20-2), nil
		}))
		var chunks atomic.Int32
		s.Intercept(func(_ string, input any, next func() (any, error)) (any, error) {
			if strings.Contains(putOf(input).Text("sk"), "#chunk#") {
				chunks.Add(1)
			}
			return next()
		})
		s.Expect(s.Enqueue("t", "1"), job.Succeeded, 1)
		testkit.Equal(t, "chunk writes", chunks.Load(), 8)
	})
}
