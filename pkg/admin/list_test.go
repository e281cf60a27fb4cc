package admin_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

func ids(jobs []job.Summary) (ids []string) {
	for _, j := range jobs {
		ids = append(ids, j.ID)
	}
	return ids
}

// mixed runs one job a minute, and returns when the third began.
func mixed(s *stack) (third time.Time) {
	s.Deploy(stacktest.Script("good", once), stacktest.Script("flaky", train.Policy{}, errTransient, errTransient, nil),
		stacktest.Script("down", once, errTransient), stacktest.Script("bad", once, errPermanent))
	for i, name := range []string{"down", "bad", "flaky", "good", "down"} {
		if i == 2 {
			third = time.Now()
		}
		s.Enqueue(name, "1", job.WithID(fmt.Sprint(name, i)))
		time.Sleep(time.Minute)
	}
	return third
}

func TestAListIsNewestFirstAndFiltered(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		third := mixed(s)
		for filter, want := range map[admin.Filter][]string{
			{}:                              {"down4", "good3", "flaky2", "bad1", "down0"},
			{State: job.Succeeded}:          {"good3", "flaky2"},
			{State: job.Dead}:               {"down4", "bad1", "down0"},
			{Reason: job.Transient}:         {"down4", "down0"},
			{Class: failure.Permanent}:      {"bad1"},
			{Train: "flaky"}:                {"flaky2"},
			{Since: third, State: job.Dead}: {"down4"},
			{Train: "nobody's"}:             nil,
		} {
			if got := ids(testkit.Must(s.Admin.Page(t.Context(), filter, "", 0)).Jobs); !slices.Equal(got, want) {
				t.Errorf("%+v: got %v, want %v", filter, got, want)
			}
		}
		for _, filter := range []admin.Filter{{State: "Sleeping"}, {Reason: "Fate"}, {Class: "First"}, {State: job.Running, Reason: job.Zombie}} {
			_, err := s.Admin.Page(t.Context(), filter, "", 0)
			refused(t, err, admin.ErrInvalid)
		}
		_, err := s.Admin.Page(t.Context(), admin.Filter{}, "' OR 1=1", 0)
		refused(t, err, admin.ErrInvalid)

		s.Skip(15 * 24 * time.Hour)
		if got := ids(testkit.Must(s.Admin.Page(t.Context(), admin.Filter{}, "", 0)).Jobs); len(got) != 3 {
			t.Errorf("after the retention got %v, want only the dead", got)
		}
	})
}

func TestPagesHoldEveryJobOnceThoughAllDiedInOneMillisecond(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", once, errTransient))
		want := s.EnqueueMany("t", "", 333)
		time.Sleep(time.Second)
		var got []string
		for page := (admin.Page{}); got == nil || page.Next != ""; {
			page = testkit.Must(s.Admin.Page(t.Context(), admin.Filter{}, page.Next, 37))
			got = append(got, ids(page.Jobs)...)
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("got %d ids, want each of %d once", len(got), len(want))
		}
	})
}

func TestStatsCountFailedAttemptsByClassAndDeadJobsByReason(t *testing.T) {
	type classes = map[failure.Class]int
	type reasons = map[job.Reason]int
	run(t, func(t *testing.T, s *stack) {
		third := mixed(s)
		for window, want := range map[admin.Window]admin.Counts{
			{}:               {Failures: classes{failure.Transient: 4, failure.Permanent: 1}, Dead: reasons{job.Transient: 2, job.FatalError: 1}},
			{Since: third}:   {Failures: classes{failure.Transient: 3}, Dead: reasons{job.Transient: 1}},
			{Train: "flaky"}: {Failures: classes{failure.Transient: 2}, Dead: reasons{}},
		} {
			if diff := cmp.Diff(want, testkit.Must(s.Admin.Stats(t.Context(), window)).Counts); diff != "" {
				t.Errorf("%+v: %s", window, diff)
			}
		}
		stats := testkit.Must(s.Admin.Stats(t.Context(), admin.Window{Since: third}))
		var series []int
		for _, step := range stats.Series {
			series = append(series, step.Failures[failure.Transient])
		}
		if !slices.Equal(series, []int{2, 0, 1, 0}) || stats.ByTrain["down"].Dead[job.Transient] != 1 {
			t.Errorf("got the series %v, and by train %v", series, stats.ByTrain)
		}
	})
}

func TestTriageFoldsIDsAndNumbersTogether(t *testing.T) {
	texts := []string{
		"order dfedbbcc for ann@example.com: dial 10.0.0.7:443 took 1.5s.",
		"order 3f2b8c1e-7d4a-4f0b for bo@example.org: dial 10.1.2.3:8443 took 30ms.",
		"order xc for c@d.io: dial 10.0.0.9:80 took 2m0s.",
		"the card is stolen — «refused»",
	}
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(train.Define[int, int]("t", once).Handle(func(ctx context.Context, n int) (int, error) {
			return train.Junction(ctx, train.Keyed("charge", n), func(context.Context, int) (int, error) {
				return 0, failure.Mark(fmt.Errorf("%s", texts[n]), failure.Permanent)
			}, n)
		}))
		for n, id := range []string{"xa", "xb", "xc", "xd"} {
			s.Finish(s.Enqueue("t", fmt.Sprint(n), job.WithID(id)))
		}
		reason := testkit.Must(s.Admin.Triage(t.Context(), admin.Filter{})).Reasons[0]
		if len(reason.Groups) != 2 || reason.Count != 4 || reason.Advice == "" || reason.Meaning == "" || reason.Groups[1].Pattern != texts[3] {
			t.Fatalf("got %+v", reason)
		}
		top := reason.Groups[0]
		if top.Pattern != "order # for #: dial #:# took #." || top.Junction != "charge[#]" || top.NeedInspection != 3 || top.Example.ID != "xc" {
			t.Errorf("got %+v", top)
		}
		if got := ids(testkit.Must(s.Admin.Page(t.Context(), admin.Filter{Group: top.Key}, "", 0)).Jobs); !slices.Equal(got, []string{"xc", "xb", "xa"}) {
			t.Errorf("the group's key selects %v", got)
		}
	})
}
