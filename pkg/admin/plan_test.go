package admin_test

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// night leaves 40 jobs dead as Transient, which will succeed, and 5 as FatalError, which will not.
func night(s *stack) {
	s.Deploy(stacktest.Script("down", once, errTransient, nil), stacktest.Script("bad", once, errPermanent))
	s.EnqueueMany("down", "down-", 40)
	s.EnqueueMany("bad", "bad-", 5)
	time.Sleep(time.Second)
}

func preview(t *testing.T, s *stack, action admin.Action, selection admin.Selection) *admin.Plan {
	return testkit.Must(s.Admin.Preview(t.Context(), action, selection))
}

func TestABulkRequeueRunsExactlyWhatWasPreviewed(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		night(s)
		plan := preview(t, s, admin.Requeue, admin.Selection{All: true})
		if plan.Count != 40 || plan.ByTrain["down"] != 40 || plan.ByReason[job.Transient] != 40 || len(plan.Sample) != 5 ||
			!maps.Equal(plan.NeedInspection, map[job.Reason]int{job.FatalError: 5}) {
			t.Fatalf("got the plan %+v", plan)
		}
		diedSince := s.Finish(s.Enqueue("down", "1")).ID
		testkit.Must(s.Admin.Discard(t.Context(), "down-0", 0))

		began := time.Now()
		report := testkit.Must(s.Admin.Apply(t.Context(), plan, admin.ApplyOptions{Rate: 4}))
		if took := time.Since(began); report.Done != 39 || report.Skipped != 1 || report.Refusals[0].ID != "down-0" || took.Round(time.Second) != 10*time.Second {
			t.Errorf("got %+v after %v", report, took)
		}
		s.Expect("down-39", job.Succeeded, 2)
		s.Expect(diedSince, job.Transient, 1)
		s.Expect("bad-0", job.FatalError, 1)
		time.Sleep(3 * time.Minute)
		if letters := len(s.Messages(fakeaws.DeadLetterQueue)); letters != 6 {
			t.Errorf("the DLQ has %d letters, and 6 jobs are dead", letters)
		}
	})
}

func TestAPlanDoesNotRequeueAJobThatHasDiedAgain(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		night(s)
		plan := preview(t, s, admin.Requeue, admin.Selection{Filter: admin.Filter{Reason: job.FatalError}, Inspected: true})
		for _, want := range []int{5, 0} {
			if report := testkit.Must(s.Admin.Apply(t.Context(), plan, admin.ApplyOptions{})); report.Done != want {
				t.Errorf("got %+v, want %d done", report, want)
			}
			s.Expect("bad-4", job.FatalError, 2)
		}
	})
}

func TestASampleIsTriedFirstAndReportsHowItFared(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		night(s)
		sample, rest := preview(t, s, admin.Requeue, admin.Selection{All: true, Inspected: true}).Split(9)
		testkit.Must(s.Admin.Apply(t.Context(), sample, admin.ApplyOptions{}))
		fared := map[job.State]int{}
		for _, j := range testkit.Must(s.Admin.Fared(t.Context(), sample)) {
			fared[j.State]++
		}
		if fared[job.Succeeded] != sample.ByTrain["down"] || fared[job.Dead] != sample.ByTrain["bad"] || sample.Count != 9 {
			t.Errorf("the sample %v fared %v", sample.ByTrain, fared)
		}
		if report := testkit.Must(s.Admin.Apply(t.Context(), rest, admin.ApplyOptions{})); report.Done != 36 {
			t.Errorf("the rest gave %+v", report)
		}
	})
}

func TestAJobThatSpoiltOneSampleIsNotInTheNext(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", once, errTransient))
		for _, id := range []string{"a", "b", "c", "d", "e", "f", "g", "h", "i"} {
			s.Finish(s.Enqueue("t", "1", job.WithID(id)))
			time.Sleep(time.Second)
		}
		for _, want := range []string{"heb", "gda"} {
			sample, rest := preview(t, s, admin.Requeue, admin.Selection{All: true}).Split(3)
			got := ""
			for _, j := range testkit.Must(s.Admin.Examples(t.Context(), sample)) {
				got += j.ID
			}
			if got != want || rest.Count != 6 {
				t.Fatalf("the sample is %q with %d left, want %q", got, rest.Count, want)
			}
			testkit.Must(s.Admin.Apply(t.Context(), sample, admin.ApplyOptions{}))
			if fared := testkit.Must(s.Admin.Fared(t.Context(), sample)); len(slices.DeleteFunc(fared, admin.FailedAgain)) > 0 {
				t.Errorf("not all failed again: %+v", fared)
			}
		}
	})
}

func TestTheRetryOfAFailedJobIsLeftToItsCaller(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", once, errPermanent, nil))
		call := []byte(`{"train": "t", "id": "direct", "input": 1}`)
		_, _ = s.Invoke("invoker", call)
		plan := preview(t, s, admin.Requeue, admin.Selection{IDs: []string{"direct"}})
		if len(plan.Refused) != 1 || !strings.Contains(plan.Refused[0].Why, "its caller owns the retry") {
			t.Errorf("got %+v", plan)
		}
		_, _ = s.Invoke("invoker", call)
		s.Expect("direct", job.Succeeded, 2)
	})
}

func TestAnInterruptedRunIsSimplyRepeated(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		night(s)
		ctx, interrupt := context.WithCancel(t.Context())
		seen := 0
		first, err := s.Admin.Apply(ctx, preview(t, s, admin.Requeue, admin.Selection{All: true}), admin.ApplyOptions{Rate: 10, Progress: func(job.Summary, error) {
			if seen++; seen == 15 {
				interrupt()
			}
		}})
		refused(t, err, context.Canceled)
		second := testkit.Must(s.Admin.Apply(t.Context(), preview(t, s, admin.Requeue, admin.Selection{All: true}), admin.ApplyOptions{}))
		if first.Done != 15 || first.Remaining != 25 || second.Done != 25 {
			t.Errorf("got %+v, and then %+v", first, second)
		}
		time.Sleep(time.Second)
		for j, err := range s.Admin.List(t.Context(), admin.Filter{Train: "down"}) {
			s.Expect(testkit.Must(j.ID, err), job.Succeeded, 2)
		}
	})
}

func TestARunStopsWhenTheStackIsOutOfReach(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", once, errTransient))
		s.EnqueueMany("t", "", 200)
		time.Sleep(time.Second)
		plan := preview(t, s, admin.Discard, admin.Selection{All: true})
		s.Refuse(time.Hour, "test", "")
		report, err := s.Admin.Apply(t.Context(), plan, admin.ApplyOptions{})
		if refused(t, err, stacktest.ErrDown); report.Done != 0 || report.Remaining < 100 || report.Failed+report.Remaining != 200 {
			t.Errorf("got %+v", report)
		}
	})
}

func TestAPreviewByIDSaysWhyEachJobIsLeftOut(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		night(s)
		plan := preview(t, s, admin.Requeue, admin.Selection{IDs: []string{"down-1", "bad-1", "down-1", "nobody"}})
		if plan.Count != 1 || len(plan.Refused) != 2 {
			t.Fatalf("got %+v", plan)
		}
		refused(t, plan.Refused[0].Err, admin.ErrNeedsInspection)
		refused(t, plan.Refused[1].Err, admin.ErrNotFound)
		_, err := s.Admin.Preview(t.Context(), admin.Requeue, admin.Selection{Filter: admin.Filter{State: job.Succeeded}})
		refused(t, err, admin.ErrInvalid)
	})
}

func TestABulkCancelTakesOnlyUnfinishedJobs(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", train.Policy{}))
		done, later := s.Finish(s.Enqueue("t", "1")).ID, s.Enqueue("t", "2", job.At(time.Now().Add(time.Hour)))
		time.Sleep(time.Second)
		testkit.Must(s.Admin.Apply(t.Context(), preview(t, s, admin.Cancel, admin.Selection{Filter: admin.Filter{Train: "t"}}), admin.ApplyOptions{}))
		s.Expect(done, job.Succeeded, 1)
		s.Expect(later, job.Cancelled, 0)
	})
}

func TestAnEmptySelectionChoosesNoJob(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		night(s)
		for _, selection := range []admin.Selection{{}, {IDs: []string{}}, {Inspected: true, Limit: 5}} {
			testkit.Equal(t, "jobs to discard", preview(t, s, admin.Discard, selection).Count, 0)
		}
		_, err := s.Admin.Preview(t.Context(), admin.Discard, admin.Selection{IDs: []string{}, Filter: admin.Filter{Reason: job.Transient}})
		refused(t, err, admin.ErrInvalid)
		testkit.Equal(t, "All chooses some", preview(t, s, admin.Discard, admin.Selection{All: true}).Count > 0, true)
	})
}

func TestAPlanThatHasBeenThroughJSONIsRefused(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		night(s)
		var copied admin.Plan
		testkit.Check(t, json.Unmarshal(testkit.Must(json.Marshal(preview(t, s, admin.Discard, admin.Selection{All: true}))), &copied))
		_, err := s.Admin.Apply(t.Context(), &copied, admin.ApplyOptions{})
		refused(t, err, admin.ErrInvalid)
	})
}

func TestACancelsPreviewInventsNoState(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", train.Policy{}))
		id := testkit.Must(s.Admin.Submit(t.Context(), job.New("t", 1, job.At(time.Now().Add(time.Hour))))).ID
		testkit.Must(s.Admin.Cancel(t.Context(), id))
		plan := preview(t, s, admin.Cancel, admin.Selection{IDs: []string{id, "unseen"}})
		if plan.Already != 1 || len(plan.Refused) > 0 || !slices.Equal(plan.Sample, []job.Summary{{ID: "unseen"}}) {
			t.Errorf("got %+v", plan)
		}
	})
}
