package admin_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

type stack = stacktest.Stack

var (
	once         = train.Policy{Attempts: 1, NoCircuit: true}
	errTransient = failure.Mark(errors.New("down"), failure.Transient)
	errPermanent = failure.Mark(errors.New("no"), failure.Permanent)
	inspected    = admin.RequeueOptions{Inspected: true}
)

func run(t *testing.T, scenario func(*testing.T, *stack)) {
	stacktest.Run(t, stacktest.InProcess, scenario)
}

func refused(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

func TestARequeuedJobThatSucceedsIsNotRunAgainByItsOldLetter(t *testing.T) {
	stacktest.EachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", once, errTransient, nil))
		id := s.Expect(s.SendBody(`{"train":"t","input":1}`), job.Transient, 1).ID
		testkit.Must(s.Admin.Requeue(t.Context(), id, admin.RequeueOptions{}))
		j := s.Expect(id, job.Succeeded, 2)
		if j.Generation != 2 || j.Attempts[0].Generation != 1 || j.Attempts[1].Number != 2 || j.Actions[0].Kind != "requeue" || j.Actions[0].By != "tester" {
			t.Errorf("got %+v", j)
		}
		s.RedriveDeadLetters()
		time.Sleep(time.Minute)
		s.Expect(id, job.Succeeded, 2)
		if left := len(s.Messages(fakeaws.JobQueue)) + len(s.Messages(fakeaws.DeadLetterQueue)); left != 0 {
			t.Errorf("%d messages are left", left)
		}
	})
}

func TestATimedOutJobReallyRunsAgainButOnlyOnceInspected(t *testing.T) {
	stacktest.EachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Train("t", once, func(ctx context.Context) error {
			return stacktest.Sleep(ctx, time.Duration(2-train.Attempt(ctx))*time.Hour)
		}))
		id := s.Expect(s.Enqueue("t", "1"), job.Timeout, 1).ID
		_, err := s.Admin.Requeue(t.Context(), id, admin.RequeueOptions{})
		refused(t, err, admin.ErrNeedsInspection)
		s.Expect(id, job.Timeout, 1)
		testkit.Must(s.Admin.Requeue(t.Context(), id, inspected))
		s.Expect(id, job.Succeeded, 2)
	})
}

func TestARequeueGivesAWholeLifetimeAllAttemptsAndNoCancelFlag(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", train.Policy{Attempts: 3, Backoff: time.Minute}, errTransient))
		id := s.Enqueue("t", "1")
		time.Sleep(time.Second)
		testkit.Must(s.Admin.Cancel(t.Context(), id))
		s.Skip(25 * time.Hour)
		testkit.Must(s.Admin.Requeue(t.Context(), id, inspected))
		s.Expect(id, job.Transient, 4)
	})
}

func TestAWSsOwnRedriveRequeuesOnlyWhatNeedsNoInspection(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("down", train.Policy{Attempts: 2}, errTransient, errTransient, errTransient, nil), stacktest.Script("bad", once, errPermanent, nil))
		down, bad := s.Expect(s.SendBody(`{"train":"down","input":1}`), job.Transient, 2).ID, s.Expect(s.Enqueue("bad", "1"), job.FatalError, 1).ID
		body := s.Letter(bad).SQS.Body
		s.RedriveDeadLetters()
		time.Sleep(time.Second)
		if j := s.Expect(down, job.Succeeded, 4); j.Generation != 2 || !strings.Contains(j.Actions[0].By, "redrive") {
			t.Errorf("got %+v", j)
		}
		s.Expect(bad, job.FatalError, 1)
		if letters := s.Messages(fakeaws.DeadLetterQueue); len(letters) != 1 || !bytes.Equal(letters[0].Body, body) {
			t.Errorf("the DLQ has %+v, want only the letter that needs inspection", letters)
		}
	})
}

func TestARequeueWhoseMessageCannotBeSentIsFinishedByTheReaper(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", once, errTransient, nil))
		id := s.Expect(s.Enqueue("t", "1"), job.Transient, 1).ID
		s.Refuse(time.Hour, "test", "SendMessage")
		testkit.Must(s.Admin.Requeue(t.Context(), id, admin.RequeueOptions{}))
		s.Expect(id, job.Succeeded, 2)
	})
}

func TestAnActionOnTheWrongJobIsRefusedAndChangesNothing(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("good", once), stacktest.Script("bad", once, errPermanent))
		ctx := t.Context()
		good, bad, discarded := s.Finish(s.Enqueue("good", "1")).ID, s.Finish(s.Enqueue("bad", "1")).ID, s.Finish(s.Enqueue("bad", "2")).ID
		testkit.Must(s.Admin.Discard(ctx, discarded, 0))
		requeue := func(id string, o admin.RequeueOptions) error { _, err := s.Admin.Requeue(ctx, id, o); return err }

		refused(t, requeue(good, inspected), admin.ErrWrongState)
		refused(t, requeue(discarded, inspected), admin.ErrWrongState)
		refused(t, requeue("nobody", inspected), admin.ErrNotFound)
		refused(t, requeue("", inspected), admin.ErrInvalid)
		refused(t, requeue(bad, admin.RequeueOptions{Inspected: true, Generation: 2}), admin.ErrWrongState)
		refused(t, requeue(bad, admin.RequeueOptions{Inspected: true, Input: []byte("{")}), admin.ErrInvalid)
		refused(t, requeue(bad, admin.RequeueOptions{Inspected: true, Fresh: true, KeepCheckpoints: true}), admin.ErrInvalid)
		_, err := s.Admin.Discard(ctx, good, 0)
		refused(t, err, admin.ErrWrongState)
		_, err = s.Admin.Cancel(ctx, good)
		refused(t, err, admin.ErrWrongState)

		time.Sleep(3 * time.Minute)
		s.Expect(good, job.Succeeded, 1)
		s.Expect(bad, job.FatalError, 1)
		if j := s.Expect(discarded, job.Discarded, 1); j.Actions[0].Kind != "discard" || len(s.Messages(fakeaws.DeadLetterQueue)) != 1 {
			t.Errorf("got %+v, and the letters %+v", j, s.Messages(fakeaws.DeadLetterQueue))
		}
	})
}

func TestAMessageThatLackedItsInputIsMendedByAnEdit(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", once))
		id := s.Expect(s.SendBody(`{"train":"t"}`), job.FatalError, 0).ID
		testkit.Must(s.Admin.Requeue(t.Context(), id, admin.RequeueOptions{Inspected: true, Input: []byte("9007199254740993")}))
		if j := s.Expect(id, job.Succeeded, 1); string(j.Output) != "9007199254740993" {
			t.Errorf("got the output %s", j.Output)
		}
	})
}

func TestASubmittedJobIsVisibleAtOnceAndMayBeLargerThanSQSAllows(t *testing.T) {
	stacktest.EachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", once, errTransient, nil))
		m := job.New("t", strings.Repeat("x", 2<<20), job.WithID("a"), job.At(time.Now().Add(time.Minute)))
		testkit.Must(s.Admin.Submit(t.Context(), m))
		if j := s.Job("a"); j.State != job.Waiting || len(j.Input) != len(m.Input) || len(s.Messages(fakeaws.JobQueue)[0].Body) > 100 {
			t.Errorf("got %+v", j.Summary)
		}
		s.Expect("a", job.Transient, 1)

		if again := testkit.Must(s.Admin.Submit(t.Context(), m)); again.State != job.Dead {
			t.Errorf("a duplicate made the job %s", again.State)
		}
		_, err := s.Admin.Submit(t.Context(), job.New("t", 2, job.WithID("a")))
		refused(t, err, admin.ErrIDTaken)
		_, err = s.Admin.Submit(t.Context(), job.New("t", strings.Repeat("x", 6<<20)))
		refused(t, err, admin.ErrInvalid)
	})
}
