package deck

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
)

func TestIdlePreviewExpiresButARunDoesNot(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		var s bulks
		for _, p := range []phase{ready, applying} {
			if err := s.add(&bulk{bulkState: bulkState{ID: string(p), Phase: p, Touched: time.Now()}}); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(bulkLifetime + time.Second)
		if _, err := s.find("ready"); !errors.Is(err, errExpired) {
			t.Errorf("the idle one: %v", err)
		}
		if _, err := s.find("applying"); err != nil {
			t.Errorf("the running one: %v", err)
		}
	})
}

func TestSlowReadIsSharedBehindALoadingState(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		s := shared[int]{work: newBackground(), keep: func(int) time.Duration { return time.Minute }}
		defer s.work.stop()
		calls := 0
		get := func(mode string) *read[int] {
			r := httptest.NewRequest(http.MethodGet, "/", nil)
			r.Header.Set("Sec-Fetch-Mode", mode)
			found, _ := s.get(r, "key", func(context.Context) (int, error) {
				time.Sleep(10 * time.Second)
				calls++
				return calls, nil
			})
			return found
		}
		if get("navigate") != nil {
			t.Error("a new page waited for the whole read")
		}
		if get("cors").value != 1 || get("navigate").value != 1 {
			t.Error("the read was not shared")
		}
		time.Sleep(time.Minute)
		if get("cors").value != 2 {
			t.Error("an old read was served")
		}
	})
}

func TestOverviewMarksOnlyTheFiguresThatAreLowerBounds(t *testing.T) {
	now := time.Now()
	counts := admin.Counts{
		Failures: map[failure.Class]int{failure.Transient: 2500, failure.Conflict: 7},
		Dead:     map[job.Reason]int{job.Transient: 2500, job.Zombie: 28},
	}
	o := admin.Overview{Dead: admin.Triage{Total: 2528}, Stats: admin.Stats{
		Counts: counts, Series: []admin.Step{{At: now, Counts: counts}}, StepSeconds: 60, ByTrain: map[string]admin.Counts{"t": counts},
		PartialFailures: map[failure.Class]time.Time{failure.Transient: now},
	}}
	expect := func(times map[string]int) {
		t.Helper()
		w := httptest.NewRecorder()
		if err := (frame{view: view{Template: "overview", Data: newOverviewPage(o, filter{Age: "1h"})}}).write(w); err != nil {
			t.Fatal(err)
		}
		for text, want := range times {
			if got := strings.Count(w.Body.String(), text); got != want {
				t.Errorf("the page has %q %d times, want %d", text, got, want)
			}
		}
	}
	expect(map[string]int{"2,507+": 2, "2,500+": 1, ">7+": 0, "28+": 0, "lower bounds": 1, "Counted in part": 1, "Count every dead job": 0})

	o.Stats.PartialDead = map[job.Reason]time.Time{job.Transient: now}
	o.Dead.LowerBound, o.Dead.Reasons = true, []admin.ReasonGroup{{Reason: job.Transient, Count: 2500, LowerBound: true}}
	expect(map[string]int{"2,528+": 3, "2,500+": 2, ">28+": 0, "at least <b>2,500": 1, "Counted in part": 2, "Count every dead job": 1})
}

func TestTicksFallOnRoundTimes(t *testing.T) {
	start := time.Date(2027, 1, 2, 10, 7, 0, 0, time.UTC)
	for step, want := range map[time.Duration]string{
		time.Minute: "10:15,10:30,10:45,11:00,", 30 * time.Minute: "12:00,18:00,00:00,06:00,", 3 * time.Hour: "4 Jan,6 Jan,8 Jan,",
	} {
		stats, steps := admin.Stats{StepSeconds: int(step.Seconds())}, 49
		if step == time.Minute {
			steps = 61
		}
		for i := range steps {
			stats.Series = append(stats.Series, admin.Step{At: start.Truncate(step).Add(time.Duration(i) * step)})
		}
		got := ""
		for _, tick := range newChart(stats, job.Reasons(), nil, func(c admin.Counts) map[job.Reason]int { return c.Dead }).Ticks {
			got += tick.Label + ","
		}
		if got != want {
			t.Errorf("with steps of %v the ticks are %s, want %s", step, got, want)
		}
	}
}

func TestListThatReadFarIsNotRepeatedUnattended(t *testing.T) {
	rare := filter{Filter: admin.Filter{Train: "rare"}}
	if listInterval(rare, time.Minute) != 0 || listInterval(rare, time.Millisecond) == 0 || listInterval(filter{}, time.Minute) == 0 {
		t.Error("only a slow list that the index cannot answer is to wait for the operator")
	}
}
