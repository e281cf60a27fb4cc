package simulation

import (
	"fmt"
	"testing"
	"time"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// The service behind one train is down for an hour, and all settings are the defaults.
func TestAnOutageSpendsFewAttemptsAndDrainsAfterwards(t *testing.T) {
	jobs := 4 * min(*histories, 10_000)
	for name, spread := range map[string]time.Duration{"all at once": 0, "over the hour": time.Hour} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := playOutage(jobs, spread)
			t.Logf("%d jobs: %d calls reached the service while it was down, %d jobs spent no attempt then, %d died; "+
				"the last ran %v after it came back; another train's jobs waited at most %v",
				jobs, o.calls, o.untouched, o.dead, o.drained.Round(time.Second), o.othersWaited.Round(time.Millisecond))
			if o.broken != nil {
				t.Fatal(o.broken)
			}
			// Until the first batches report, every slot of the fleet may be calling.
			if limit := 2 * maxConcurrency * batchSize; o.calls > limit || o.untouched < jobs-limit || o.dead > 0 {
				t.Errorf("want at most %d calls, and no deaths", limit)
			}
			// A burst stands in the one queue ahead of other trains for as long as it takes to park.
			if o.othersWaited > 15*time.Second || o.drained > 20*time.Minute {
				t.Error("want other trains to go on, and the jobs drained within a probe interval and their paced release")
			}
		})
	}
}

type outage struct {
	calls, untouched, dead int
	drained, othersWaited  time.Duration
	broken                 error
}

func playOutage(jobs int, spread time.Duration) (o outage) {
	w := newWorld(1, train.NewSet(train.Define[int, int]("pay", train.Policy{}), train.Define[int, int]("mail", train.Policy{})), 20)
	back := epoch.Add(time.Hour)
	w.calmAt = back.Add(30 * time.Minute)
	w.plan = func(r wire.Request) plan {
		if r.Train == "pay" && w.now.Before(back) {
			return plan{takes: 200 * time.Millisecond, outcome: job.OutcomeFailed, detail: failure.Detail{Class: failure.Transient}}
		}
		return plan{takes: 50 * time.Millisecond, outcome: job.OutcomeSucceeded}
	}
	sentAt := map[string]time.Time{}
	produce := func(name string, count int, over time.Duration) {
		w.spawn(w.newProcess("producer"), 0, func() {
			for n := range count {
				id := fmt.Sprint(name, n)
				sentAt[id] = w.now
				w.cloud.Send(fakeaws.JobQueue, queue.Message{Body: body(job.New(name, 1, job.WithID(id)))})
				if over > 0 {
					w.sleep(over / time.Duration(count))
				}
			}
		})
	}
	produce("pay", jobs, spread)
	produce("mail", 900, 90*time.Minute)
	w.run(24*time.Hour, func() bool { return w.cloud.DueEntries() == 0 })

	letters := w.cloud.Messages(fakeaws.DeadLetterQueue)
	for id, sent := range sentAt {
		r, runs := w.accountFor(id, []byte("1"), letters), w.ledger.runs[id]
		if r.State == job.Dead {
			o.dead++
		}
		if r.Train == "mail" {
			o.othersWaited = max(o.othersWaited, runs[0].from.Sub(sent))
			continue
		}
		before := o.calls
		for _, run := range runs {
			if run.from.Before(back) {
				o.calls++
			}
			o.drained = max(o.drained, run.from.Sub(back))
		}
		if o.calls == before {
			o.untouched++
		}
	}
	o.broken = w.ledger.broken
	return o
}
