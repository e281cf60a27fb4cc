package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
)

// ledger is what truly happened, which the engine does not get to see.
type ledger struct {
	runs            map[string][]*run
	saved, answered map[string]bool
	faults          map[fault]int
	// broken is the first promise that was.
	broken error
}

func newLedger() ledger {
	return ledger{runs: map[string][]*run{}, saved: map[string]bool{}, answered: map[string]bool{}, faults: map[fault]int{}}
}

// run is one time that a train's code ran.
type run struct {
	from, until time.Time
	// outcome is empty if its process died.
	outcome job.Outcome
	// inspections counts the requeues until then in which an operator vouched for the job.
	inspections int
}

func (w *world) breaks(format string, args ...any) {
	if w.ledger.broken == nil {
		w.ledger.broken = fmt.Errorf("promise "+format, args...)
	}
}

// begin checks the second promise as a train starts.
func (w *world) begin(request wire.Request, longest time.Duration) *run {
	w.note("starts attempt %d of %s", request.Claim.Attempt, request.ID)
	r, _ := w.peek(request.ID)
	next := &run{from: w.now, until: w.now.Add(longest)}
	for _, action := range r.Actions {
		if action.Note == "inspected" {
			next.inspections++
		}
	}
	if r.State == job.Succeeded {
		w.breaks("2: %s ran after it had succeeded", r.ID)
	}
	policy, _ := w.trains.Policy(request.Train)
	for _, earlier := range w.ledger.runs[r.ID] {
		if earlier.until.After(w.now) {
			w.breaks("2: two attempts of %s ran at once", r.ID)
		}
		if earlier.outcome != job.OutcomeFailed && !policy.Idempotent && earlier.inspections == next.inspections {
			w.breaks("2: %s is not idempotent, and ran again after an attempt that ended as %q", r.ID, earlier.outcome)
		}
	}
	w.ledger.runs[r.ID] = append(w.ledger.runs[r.ID], next)
	return next
}

// wrote checks the third promise as a write lands.
func (w *world) wrote(old, next fakeaws.Item) {
	w.writes++
	w.note("writes %s %s %.700s", next.Text("pk"), next.Text("sk"), next.Text("doc"))
	if version := old.Text("version"); version != "" && !w.current.seen[version] {
		w.breaks("3: %s replaced a version of %s that it had never seen", w.current.name, old.Text("pk"))
	}
	w.current.seen[next.Text("version")] = true
	succeeded := func(it fakeaws.Item) bool { return strings.Contains(it.Text("doc"), `"state":"Succeeded"`) }
	if succeeded(old) && !succeeded(next) {
		w.breaks("3: the success of %s was overwritten", old.Text("pk"))
	}
}

// accountFor checks the first promise, once all is quiet.
func (w *world) accountFor(id string, input []byte, letters []queue.Message) decide.Record {
	r, e := w.peek(id)
	switch {
	case !r.State.Finished():
		w.breaks("1: %s is lost: it is %q, with nothing to move it on", id, r.State)
	case r.State == job.Succeeded:
		output, _ := e.Load(ctx, &r, r.Output)
		if !bytes.Equal(output, input) || !slices.ContainsFunc(w.ledger.runs[id], func(r *run) bool { return r.outcome == job.OutcomeSucceeded }) {
			w.breaks("1: %s is Succeeded, and no attempt gave its output", id)
		}
	case r.State == job.Dead:
		if stored, _ := e.Input(ctx, &r); !bytes.Equal(stored, input) {
			w.breaks("1: %s is dead without its input", id)
		}
		if !slices.ContainsFunc(letters, func(m queue.Message) bool {
			var stamp job.Stamp
			_ = json.Unmarshal([]byte(m.Attributes[job.DetailAttribute].String), &stamp)
			return stamp.ID == id && stamp.Generation == r.Generation && m.Attributes[job.ReasonAttribute].String == string(r.Reason)
		}) {
			w.breaks("1: %s is dead as %s, with no dead letter", id, r.Reason)
		}
		for _, it := range w.cloud.Items("job#" + id) {
			if it["expires"] != nil && !strings.Contains(it.Text("sk"), "#chunk#output") {
				w.breaks("1: %s is dead, and its item %s will expire", id, it.Text("sk"))
			}
		}
	}
	return r
}
