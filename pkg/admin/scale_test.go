package admin_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/store"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/job"
)

// bury stores n jobs that died one a second until now, each with its attempt. The three oldest are of a rare train.
func bury(t *testing.T, s *stack, n int) {
	table := store.Store{API: fakeaws.Client(s.Do), Table: "jobs", Random: rand.Uint64}
	for i := range n {
		at, name := time.Now().Add(time.Duration(i-n)*time.Second), "common"
		if i < 3 {
			name = "rare"
		}
		_, _, err := table.Update(t.Context(), decide.Record{ID: fmt.Sprint(i)}, store.Presumed, func(r *decide.Record) decide.Step {
			r.Nonce, r.Train, r.State, r.Reason, r.Generation, r.UpdatedAt = r.ID, name, job.Dead, job.Transient, 1, at
			return decide.Step{Write: true, Log: []decide.Entry{{Claim: r.ID, Attempt: job.Attempt{Class: failure.Transient, EndedAt: at}}}}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// The cloud in memory serves no Scan, and would panic on one.
func TestWhatIsReadDoesNotGrowWithTheDeadJobs(t *testing.T) {
	reads := map[string][]int{}
	for _, n := range []int{400, 40_000} {
		run(t, func(t *testing.T, s *stack) {
			bury(t, s, n)
			measure := func(name string, read func()) {
				s.TakeUsage()
				read()
				usage := s.TakeUsage()
				reads[name] = append(reads[name], usage.ItemsRead)
				t.Logf("%d dead jobs: %s reads %d items in %d queries", n, name, usage.ItemsRead, usage.Calls["Query"])
			}
			page := func(f admin.Filter, cursor string, want int) admin.Page {
				p := testkit.Must(s.Admin.Page(t.Context(), f, cursor, 50))
				if len(p.Jobs) != want {
					t.Errorf("%+v: got %d jobs, want %d", f, len(p.Jobs), want)
				}
				return p
			}
			var next string
			measure("a page of all jobs", func() { page(admin.Filter{}, "", 50) })
			measure("a page of one reason", func() { next = page(admin.Filter{Reason: job.Transient}, "", 50).Next })
			measure("the next page", func() { page(admin.Filter{Reason: job.Transient}, next, 50) })
			measure("a count of five minutes", func() {
				stats := testkit.Must(s.Admin.Stats(t.Context(), admin.Window{Since: time.Now().Add(-5 * time.Minute)}))
				if stats.Dead[job.Transient] != 300 || stats.Failures[failure.Transient] != 300 {
					t.Errorf("got %+v", stats.Counts)
				}
			})
			page(admin.Filter{Train: "rare"}, "", 3)

			s.TakeUsage()
			o := testkit.Must(s.Admin.Overview(t.Context(), admin.Window{}))
			read, cut := s.TakeUsage().ItemsRead, n > admin.OverviewBudget
			t.Logf("%d dead jobs: the overview reads %d items", n, read)
			if read > 2*2*admin.OverviewBudget || o.Dead.Total != min(n, admin.OverviewBudget) || o.Dead.LowerBound != cut {
				t.Errorf("the overview read %d items, and has %d dead (lower bound: %v)", read, o.Dead.Total, o.Dead.LowerBound)
			}
			classes, reasons := o.Stats.PartialFailures, o.Stats.PartialDead
			if len(classes) > 1 || len(reasons) > 1 || classes[failure.Transient].IsZero() == cut || reasons[job.Transient].IsZero() == cut {
				t.Errorf("of %d dead jobs, the lower bounds are %v and %v", n, classes, reasons)
			}
		})
	}
	for name, items := range reads {
		if items[1] > items[0]*3/2 || items[1] > 600 {
			t.Errorf("%s reads %d items of 400 dead jobs, and %d of 40,000", name, items[0], items[1])
		}
	}
}
