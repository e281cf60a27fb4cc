package sweeper_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

type stack = stacktest.Stack

var healthy = stacktest.Script("t", train.Policy{})

func run(t *testing.T, scenario func(*testing.T, *stack)) {
	stacktest.Run(t, stacktest.Remote, scenario)
}

// redrive has SQS give up on a message that no invoker has seen, and returns its id.
func redrive(s *stack, m queue.Message) string {
	m.Delay = time.Hour
	id := s.Send(fakeaws.JobQueue, m)
	for range stacktest.MaxReceives + 1 {
		s.Redeliver(fakeaws.JobQueue, id, time.Hour)
	}
	time.Sleep(time.Second)
	return id
}

func TestAMessageThatSQSRedroveIsStampedAndStaysTheSameJob(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(healthy)
		s.Refuse(24*time.Hour, "invoker", "Query")
		const body = `{"train": "t", "input": 1}`
		id := s.Send(fakeaws.JobQueue, queue.Message{Body: []byte(body), Attributes: queue.Attributes{"trace": {Type: "String", String: "7"}}})
		s.Skip(3 * time.Hour)
		s.Expect(id, job.MaxRetriesExceeded, 0)
		if l := s.Letter(id); string(l.SQS.Body) != body || l.SQS.Attributes["trace"].String != "7" || !strings.Contains(l.Message, "SQS redrove") {
			t.Errorf("got the letter %+v", l)
		}
		s.Intercept(nil)
		s.RedriveDeadLetters()
		time.Sleep(time.Second)
		s.Expect(id, job.Succeeded, 1)
	})
}

func TestARedrivenMessageDiesOfItsOwnCauseIfItHasOne(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(healthy)
		s.Expect(redrive(s, queue.Message{Body: []byte("not JSON")}), job.FatalError, 0)
		testkit.Must(s.Admin.Cancel(t.Context(), "unwanted"))
		redrive(s, queue.Message{Body: []byte(`{"train":"t","input":1,"id":"unwanted"}`)})
		s.Expect("unwanted", job.Cancelled, 0)
	})
}

func TestARedrivenMessageIsReadByItsQueuesBinding(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Env["SHUNT_BINDINGS"] = fakeaws.JobQueue + "=t,eventbridge"
		s.Deploy(healthy)
		redrive(s, queue.Message{Body: []byte(`{"id":"e-1","detail":[1]}`)})
		if j := s.Expect("e-1", job.MaxRetriesExceeded, 0); j.Train != "t" || string(j.Input) != "[1]" {
			t.Errorf("got %+v", j)
		}
	})
}

func TestARedriveLeavesAloneAJobThatIsFinishedParkedOrRunning(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(healthy, stacktest.Train("slow", train.Policy{}, func(ctx context.Context) error { return stacktest.Sleep(ctx, 4*time.Second) }))
		later := time.Now().Add(time.Hour).Format(time.RFC3339)
		for id, body := range map[string]string{
			"finished": `{"id":"finished","train":"t","input":1}`,
			"parked":   `{"id":"parked","train":"t","input":1,"at":"` + later + `"}`,
			"running":  `{"id":"running","train":"slow","input":1}`,
		} {
			s.SendBody(body)
			time.Sleep(time.Second)
			redrive(s, queue.Message{Body: []byte(body)})
			defer s.Expect(id, job.Succeeded, 1)
		}
		if n := len(s.Messages(fakeaws.RedriveQueue)) + len(s.Messages(fakeaws.DeadLetterQueue)); n != 0 {
			t.Errorf("%d messages are in the redrive queue or the DLQ", n)
		}
	})
}

func TestARedrivenMessageWaitsWhileTheTableIsDown(t *testing.T) {
	run(t, func(_ *testing.T, s *stack) {
		s.Deploy(healthy)
		s.Refuse(time.Hour, "deadletter", "GetItem", "PutItem")
		s.Expect(redrive(s, queue.Message{Body: []byte(`{"train":"t","input":1}`)}), job.MaxRetriesExceeded, 0)
	})
}

// park leaves n jobs that are due in an hour.
func park(t *testing.T, s *stack, n int) (ids []string, due time.Time) {
	due = time.Now().Add(time.Hour)
	jobs := make([]job.Message, n)
	for i := range jobs {
		jobs[i] = job.New("t", i, job.At(due))
	}
	return testkit.Must(s.Producer.EnqueueAll(t.Context(), jobs)), due
}

func TestTwoReapersAtOnceAreHarmless(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(healthy)
		ids, _ := park(t, s, 50)
		s.Skip(time.Hour + time.Second)
		var both sync.WaitGroup
		for range 2 {
			both.Go(s.Reap)
		}
		both.Wait()
		for _, id := range ids {
			s.Expect(id, job.Succeeded, 1)
		}
	})
}

func TestAReaperThatRunsOutOfTimeLosesNothing(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(healthy)
		ids, _ := park(t, s, 600)
		s.Skip(time.Hour + time.Second)
		s.Intercept(func(caller string, _ any, next func() (any, error)) (any, error) {
			if caller == "reaper" {
				time.Sleep(900 * time.Millisecond)
			}
			return next()
		})
		s.Reap()
		s.Intercept(nil)
		if left := s.DueEntries(); left == 0 || left == len(ids) {
			t.Fatalf("%d jobs are left, so this was not a run that was cut short", left)
		}
		for _, id := range ids {
			s.Expect(id, job.Succeeded, 1)
		}
	})
}

func TestEntriesThatFailInABatchAreSentAgainOrLeftDue(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(healthy)
		ids, due := park(t, s, 30)
		time.Sleep(time.Second)
		s.Intercept(func(_ string, input any, next func() (any, error)) (any, error) {
			batch, ok := input.(*sqs.SendMessageBatchInput)
			if !ok || time.Since(due) > 3*time.Minute {
				return next()
			}
			failed := types.BatchResultErrorEntry{Id: batch.Entries[0].Id}
			batch.Entries = batch.Entries[1:]
			_, err := next()
			return &sqs.SendMessageBatchOutput{Failed: []types.BatchResultErrorEntry{failed}}, err
		})
		for _, id := range ids {
			s.Expect(id, job.Succeeded, 1)
		}
	})
}

func TestReleasesArePacedAndDoNotHoldUpRecovery(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Env["SHUNT_RELEASE_RATE"] = "2"
		s.Deploy(healthy, stacktest.Script("dies", train.Policy{}, failure.Mark(errors.New("no"), failure.Permanent)))
		ids, due := park(t, s, 300)
		time.Sleep(time.Until(due))
		s.Refuse(10*time.Second, "invoker", "SendMessage")
		dead := s.Enqueue("dies", "1")
		time.Sleep(70 * time.Second)
		s.Expect(dead, job.FatalError, 1)
		if waiting := testkit.Must(s.Admin.Page(t.Context(), admin.Filter{State: job.Waiting}, "", 300)).Jobs; len(waiting) < 100 {
			t.Errorf("only %d jobs were still waiting when the letter was recovered", len(waiting))
		}

		perSecond := map[int64]int{}
		for _, id := range ids {
			second := s.Expect(id, job.Succeeded, 1).UpdatedAt.Unix()
			if perSecond[second]++; perSecond[second] > 2 {
				t.Fatalf("%d jobs started in one second", perSecond[second])
			}
		}
	})
}

func TestAnIdleReaperNeverPollsTheDLQ(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(healthy)
		kept, discarded := s.Expect(s.SendBody("{"), job.FatalError, 0).ID, s.Expect(s.SendBody("}"), job.FatalError, 0).ID
		s.Send(fakeaws.DeadLetterQueue, queue.Message{Body: []byte("someone else's")})
		polls := func() int {
			s.TakeUsage()
			time.Sleep(5 * time.Minute)
			return s.TakeUsage().Calls["ReceiveMessage"]
		}
		before := polls()
		testkit.Must(s.Admin.Discard(t.Context(), discarded, 0))
		if during, after := polls(), polls(); before != 0 || during == 0 || after != 0 {
			t.Errorf("it polled %d times before the discard, %d just after, and %d later", before, during, after)
		}
		s.Letter(kept)
		if visible := s.Receive(fakeaws.DeadLetterQueue, 10, time.Second); len(visible) != 2 {
			t.Errorf("got the visible letters %+v, want the dead job's and the stranger's", visible)
		}
	})
}

func TestASweepThatFailsIsMadeAgain(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(healthy)
		testkit.Must(s.Admin.Discard(t.Context(), s.Expect(s.SendBody("{"), job.FatalError, 0).ID, 0))
		s.Refuse(90*time.Second, "reaper", "DeleteMessage")
		time.Sleep(15 * time.Minute)
		if left := s.Messages(fakeaws.DeadLetterQueue); len(left) != 0 {
			t.Errorf("the DLQ still has %+v", left)
		}
	})
}

func TestALongRequeueIsSweptEveryFewMinutesAndNotEveryMinute(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", train.Policy{Attempts: 1}, errors.New("no"), nil))
		s.EnqueueMany("t", "", 600)
		time.Sleep(time.Second)
		var mu sync.Mutex
		passes := map[time.Time]bool{}
		s.Intercept(func(_ string, input any, next func() (any, error)) (any, error) {
			if fakeaws.Operation(input) == "ReceiveMessage" {
				mu.Lock()
				passes[time.Now()] = true
				mu.Unlock()
			}
			return next()
		})
		plan := testkit.Must(s.Admin.Preview(t.Context(), admin.Requeue, admin.Selection{All: true}))
		testkit.Must(s.Admin.Apply(t.Context(), plan, admin.ApplyOptions{Rate: 1}))
		during := len(s.Messages(fakeaws.DeadLetterQueue))
		time.Sleep(2 * time.Minute)
		mu.Lock()
		defer mu.Unlock()
		if after := len(s.Messages(fakeaws.DeadLetterQueue)); during > 200 || after != 0 || len(passes) > 5 {
			t.Errorf("%d letters were left as it ended and %d two minutes later, after %d passes", during, after, len(passes))
		}
	})
}
