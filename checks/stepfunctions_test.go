package checks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
)

// ending is what is expected of an execution. An empty err means that it succeeds.
type ending struct {
	lastState, err string
	says           string // in the output or the cause
	runs           int
}

func (e execution) expect(t *testing.T, want ending) {
	t.Helper()
	if e.lastState != want.lastState || e.err != want.err || e.runs != want.runs || !strings.Contains(e.output+e.cause, want.says) {
		t.Errorf("got %+v\nwant %+v", e, want)
	}
}

func drill(via, input string) string {
	return fmt.Sprintf(`{"via": %q, "train": "drill", "input": %s}`, via, input)
}

func TestSampleWorkflow(t *testing.T) {
	t.Parallel()
	definition, f := sampleDefinition(t), startWorkflows(t)

	for i, c := range []struct {
		name, input string
		want        ending
	}{
		{"the worker gives the output", drill("worker", `{"echo": "hello"}`), ending{"Worker", "", "hello", 1}},
		// With no record, every attempt is the first to the drill, so it fails until the retries are spent.
		{"the worker's Transient is retried", drill("worker", `{"fail": "transient"}`), ending{"Worker", "Shunt.Transient", "as requested", 4}},
		{"the worker's Conflict takes its own branch", drill("worker", `{"fail": "conflict"}`), ending{"Conflicted", "", "Shunt.Conflict", 1}},
		{"the worker's Permanent is caught", drill("worker", `{"fail": "permanent"}`), ending{"Rejected", "", "Shunt.Permanent", 1}},
		{"a worker that dies is not retried", drill("worker", `{"fail": "exit"}`), ending{"Worker", "Runtime.ExitError", "", 1}},

		{"a plain job message goes to the invoker", `{"train": "orders.place", "input": {"sku": "A-1"}}`, ending{"Invoker", "", "chargeId", 1}},
		{"the invoker's Transient is retried", drill("invoker", `{"fail": "transient", "times": 2}`), ending{"Invoker", "", "attempt", 3}},
		{"the invoker's Conflict takes its own branch", drill("invoker", `{"fail": "conflict"}`), ending{"Conflicted", "", "Shunt.Conflict", 1}},
		{"the invoker's Permanent is caught", drill("invoker", `{"fail": "permanent"}`), ending{"Rejected", "", "Shunt.Permanent", 1}},
		{"the invoker names a death a Zombie", drill("invoker", `{"fail": "exit"}`), ending{"Invoker", "Shunt.Zombie", "", 1}},

		{"Shunt retries a queued job", drill("queue", `{"fail": "transient", "times": 2, "echo": "hello"}`), ending{"Queue", "", "hello", 3}},
		{"a fatal job fails its task", drill("queue", `{"fail": "permanent", "message": "no stock"}`), ending{"Queue", "Shunt.FatalError", "no stock", 1}},
		{"a spent job fails its task", drill("queue", `{"fail": "conflict"}`), ending{"Queue", "Shunt.MaxRetriesExceeded", "Conflict", 3}},

		{"an unknown way is named", drill("post", `{}`), ending{"UnknownWay", "UnknownWay", "via must be", 0}},
	} {
		t.Run(c.name, func(t *testing.T) { f.execute(t, definition, fmt.Sprint("case-", i), c.input).expect(t, c.want) })
	}

	t.Run("the docs' command starts it", func(t *testing.T) {
		testkit.NeedTools(t, "aws")
		f.executeBy(t, definition, func(machine *string) *string {
			env := append(testkit.Confined(t, f.Endpoint), "SAMPLE_WORKFLOW_ARN="+*machine)
			return decode[struct{ ExecutionArn *string }](t, run(t, env, "sh", "-ec", codeBlocks(t, "step-functions.md", "sh")[0])).ExecutionArn
		}).expect(t, ending{"Queue", "", "attempt", 3})
	})
	t.Run("a retried state does not repeat a success", func(t *testing.T) {
		f.loseNextAnswer()
		e := f.execute(t, definition, "lost", drill("invoker", `{"echo": "once"}`))
		e.expect(t, ending{"Invoker", "", "once", 1})
		if j := f.await(t, e.arn+"/Invoker", job.Succeeded); j.AttemptCount != 1 {
			t.Errorf("the job has %d attempts", j.AttemptCount)
		}
	})
	t.Run("the worker's lost answer is not retried", func(t *testing.T) {
		f.loseNextAnswer()
		f.execute(t, definition, "lost", drill("worker", `{}`)).expect(t, ending{"Worker", "Lambda.ServiceException", "", 1})
	})
	t.Run("a redrive runs the next attempt of a failed job", func(t *testing.T) {
		input := drill("invoker", `{"fail": "unclassified", "times": 1}`)
		f.execute(t, definition, "failed", input).expect(t, ending{"Invoker", "Shunt.Unclassified", "", 1})
		f.execute(t, definition, "failed", input).expect(t, ending{"Invoker", "", "attempt", 1})
	})
	for via, state := range map[string]string{"invoker": "Invoker", "queue": "Queue"} {
		t.Run("a redrive via the "+via+" does not run a dead job until it is requeued", func(t *testing.T) {
			input := drill(via, `{"fail": "exit", "times": 1}`)
			e := f.execute(t, definition, "dead", input)
			e.expect(t, ending{state, "Shunt.Zombie", "", 1})
			f.execute(t, definition, "dead", input).expect(t, ending{state, "Shunt.Zombie", "", 0})

			testkit.Must(f.admin.Requeue(t.Context(), e.arn+"/"+state, admin.RequeueOptions{Inspected: true}))
			f.await(t, e.arn+"/"+state, job.Succeeded)
			f.execute(t, definition, "dead", input).expect(t, ending{state, "", "attempt", 0})
		})
	}
}

func TestDocumentedWorkflows(t *testing.T) {
	t.Parallel()
	definitions, f := documented(t), startWorkflows(t)
	order := func(status int) string {
		return fmt.Sprintf(`{"order": {"sku": "A-1", "ledger": {"status": %d, "times": 1}}}`, status)
	}
	for i, c := range []struct {
		definition string
		status     int
		want       ending
	}{
		{"RunOnWorker", 0, ending{"RunOnWorker", "", "chargeId", 1}},
		{"RunOnWorker", 409, ending{"Conflicted", "", "Shunt.Conflict", 1}},
		{"RunOnWorker", 400, ending{"Rejected", "", "Shunt.Permanent", 1}},
		{"RunViaInvoker", 503, ending{"RunViaInvoker", "", "chargeId", 2}},
		{"RunViaQueue", 0, ending{"RunViaQueue", "", "chargeId", 1}},
		{"RunViaQueue", 400, ending{"Rejected", "", "Shunt.FatalError", 1}},
	} {
		t.Run(fmt.Sprint(c.definition, " ", c.status), func(t *testing.T) {
			f.execute(t, definitions[c.definition], fmt.Sprint("case-", i), order(c.status)).expect(t, c.want)
		})
	}

	t.Run("each visit in a loop and a Map is a job of its own, once", func(t *testing.T) {
		// The orders are alike, so only their ids keep them from being duplicates.
		const input = `{"orders": [{"sku": "A-1"}, {"sku": "A-1"}, {"sku": "A-1"}]}`
		e := f.execute(t, definitions["FirstRound"], "rounds", input)
		e.expect(t, ending{"Done", "", "", 6})
		for _, position := range []string{"1.0", "1.1", "1.2", "2.0", "2.1", "2.2"} {
			f.await(t, e.arn+"/Place/"+position, job.Succeeded)
		}
		f.execute(t, definitions["FirstRound"], "rounds", input).expect(t, ending{"Done", "", "", 0})
	})
}
