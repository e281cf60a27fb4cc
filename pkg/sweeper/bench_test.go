package sweeper_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/store"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/sweeper"
)

// BenchmarkReaper times one run that finds many jobs due, in a table in memory.
func BenchmarkReaper(b *testing.B) {
	for _, state := range []job.State{job.Waiting, job.Running} {
		for _, jobs := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(map[job.State]string{job.Waiting: "release", job.Running: "recover"}[state], "/", jobs), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					cloud, reaper := overdue(b, state, jobs)
					b.StartTimer()
					testkit.Must(reaper.Invoke(b.Context(), nil))

					usage, calls := cloud.TakeUsage(), 0
					for _, n := range usage.Calls {
						calls += n
					}
					if left := cloud.DueEntries(); left > 0 {
						b.Fatalf("%d jobs are left", left)
					}
					b.ReportMetric(float64(calls)/float64(jobs), "calls/job")
					b.ReportMetric(float64(usage.ItemsRead)/float64(jobs), "items/job")
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*jobs), "µs/job")
			})
		}
	}
}

func overdue(b *testing.B, state job.State, jobs int) (*fakeaws.Cloud, sweeper.Reaper) {
	cloud := fakeaws.New(time.Now, stacktest.MaxReceives)
	table := store.Store{API: fakeaws.Client(cloud.Do), Random: rand.Uint64}
	for i := range jobs {
		due, id := time.Now().Add(-time.Hour), strconv.Itoa(i)
		r := decide.Record{ID: id, Nonce: id, Generation: 1, State: state, Wake: due, UpdatedAt: due, Claim: decide.Claim{Token: id, Lease: due}, Original: decide.ValueOf([]byte("{}\n1"))}
		if err := table.Put(b.Context(), &r); err != nil {
			b.Fatal(err)
		}
	}
	cloud.TakeUsage()
	env := stacktest.Environment(stacktest.Remote)
	env["SHUNT_RELEASE_RATE"] = strconv.Itoa(jobs)
	return cloud, testkit.Must(sweeper.NewReaper(sweeper.Config{
		Logger: slog.New(slog.DiscardHandler), AWS: new(fakeaws.Client(cloud.Do).Config()), Getenv: func(name string) string { return env[name] },
	}))
}
