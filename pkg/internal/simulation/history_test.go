package simulation

import (
	"fmt"
	"strings"
	"time"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/engine"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

var trains = train.NewSet(
	train.Define[string, string]("payment", train.Policy{Attempts: 3, Timeout: 20 * time.Second, KeepInput: true}),
	train.Define[string, string]("idempotent", train.Policy{Attempts: 3, Timeout: 20 * time.Second, Idempotent: true}),
	train.Define[string, string]("beating", train.Policy{Attempts: 3, HeartbeatTimeout: 50 * time.Second, Idempotent: true}),
	train.Define[string, string]("watched", train.Policy{Attempts: 3, HeartbeatTimeout: 50 * time.Second}),
	train.Define[string, string]("brief", train.Policy{Attempts: 9, Timeout: 20 * time.Second, Lifetime: 2 * time.Minute}),
)

// history is a few jobs, and an hour's worth of trouble.
type history struct {
	*world
	jobs []job.Message
	// accepted are the jobs that a queue or the table has taken, with their inputs.
	accepted map[string][]byte
	tokens   []string
	// downUntil is the end of an outage that fails every attempt.
	downUntil time.Time
	// interjections are limited, because each brings more effects at which to interject.
	interjections int
}

const stormLength = 30 * time.Minute

func play(seed uint64, tracing bool) *history {
	h := &history{world: newWorld(seed, trains, 4+int(seed%3)*4), accepted: map[string][]byte{}, interjections: 25}
	s := &h.scheduler
	h.tracing, h.calmAt, h.plan, h.interject = tracing, epoch.Add(stormLength), h.planAttempt, h.meddle
	h.faultRate, h.cloud.StaleDeletes = pick(s, 0.01, 0.04, 0.1, 0.25), pick(s, true, false)
	h.maxSkew = pick(s, 0, time.Second, timings.Grace/3)

	count, only := 1+h.IntN(3), ""
	if h.IntN(15) == 0 { // enough failures to open a circuit
		count, only, h.downUntil = 11, pick(s, "payment", "brief"), epoch.Add(h.between(time.Minute, 6*time.Minute))
	}
	for n := range count {
		h.addJob(n, only)
	}
	for range h.IntN(5) {
		h.spawn(h.newProcess("chance"), h.between(0, pick(s, 20*time.Second, 10*time.Minute)), h.meddle)
	}

	h.run(10*24*time.Hour, h.quiet)
	h.current = &actor{process: &process{name: "audit"}}
	letters := h.cloud.Messages(fakeaws.DeadLetterQueue)
	for _, m := range h.jobs {
		if input, ok := h.accepted[m.ID]; ok {
			h.accountFor(m.ID, input, letters)
		}
	}
	for _, token := range h.tokens {
		if !h.ledger.answered[token] {
			h.breaks("1: task token %s was never answered", token)
		}
	}
	return h
}

// quiet reports whether there is nothing more to wait for. An operator resumes what was left paused.
func (h *history) quiet() bool {
	holds, _ := h.newEngine(h.cloud.Do).Holds(ctx)
	for _, hold := range holds {
		if hold.Active && !hold.Name.IsCircuit() {
			h.start("operator", 0, func(e *engine.Engine) { _, _ = e.SetHold(ctx, hold.Name, false, "resume", "operator") })
			return false
		}
	}
	due := h.cloud.DueEntries()
	for _, m := range h.jobs {
		if r, _ := h.peek(m.ID); r.State == job.Failed && h.accepted[m.ID] == nil {
			due-- // it waits for a caller that has given up
		}
	}
	return due == 0
}

func (h *history) addJob(n int, only string) {
	s := &h.scheduler
	m := job.New(only, strings.Repeat("x", pick(s, 1, 1, 1, 5000)), job.WithID(fmt.Sprint("job-", n)))
	if only != "" {
		h.jobs = append(h.jobs, m)
		h.enqueue(m)
		return
	}
	m.Train = pick(s, "payment", "payment", "payment", "idempotent", "idempotent", "beating", "watched", "brief")
	if h.IntN(8) == 0 {
		m.At = epoch.Add(h.between(time.Second, pick(s, time.Minute, 25*time.Minute, 72*time.Hour)))
	}
	h.jobs = append(h.jobs, m)
	switch h.IntN(8) {
	case 0:
		h.start("submitter", 0, func(e *engine.Engine) {
			if _, err := e.Submit(ctx, m, body(m), "submitter"); err == nil {
				h.accepted[m.ID] = m.Input
			}
		})
	case 1:
		h.callDirectly(m, 4)
	default:
		h.enqueue(m)
	}
}

func body(m job.Message) []byte {
	doc, err := m.Encode()
	if err != nil {
		panic(err)
	}
	return doc
}

func (h *history) enqueue(m job.Message) {
	if h.IntN(5) == 0 {
		m.TaskToken = fmt.Sprint("token-", len(h.tokens))
		h.tokens = append(h.tokens, m.TaskToken)
	}
	h.cloud.Send(fakeaws.JobQueue, queue.Message{Body: body(m)})
	h.accepted[m.ID] = m.Input
}

// callDirectly is a workflow that retries whatever it is told.
func (h *history) callDirectly(m job.Message, tries int) {
	for n := range tries {
		h.start("invoker", time.Duration(n)*h.between(time.Second, time.Minute), func(e *engine.Engine) { e.Call(ctx, body(m)) })
	}
}

func (h *history) planAttempt(wire.Request) plan {
	s := &h.scheduler
	failed := func(d failure.Detail) plan { return plan{outcome: job.OutcomeFailed, detail: d} }
	if h.now.Before(h.downUntil) {
		return failed(failure.Detail{Class: failure.Transient})
	}
	succeeded := plan{outcome: job.OutcomeSucceeded}
	p := pick(s, succeeded, succeeded, succeeded,
		failed(failure.Detail{Class: failure.Transient}),
		failed(failure.Detail{Class: failure.Conflict}),
		failed(failure.Detail{Class: failure.Permanent}),
		failed(failure.Detail{Class: failure.Transient, Throttled: true, RetryAfterSeconds: pick(s, 5.0, 1000)}),
		plan{outcome: job.OutcomeZombie, detail: failure.Detail{Class: failure.Transient}})
	p.takes, p.checkpoint = pick(s, 0, 0, 0, 0, 7*time.Second, 7*time.Second, 35*time.Second), h.IntN(3) == 0
	return p
}

// meddle is one thing that an operator, a producer or AWS may do at any moment.
func (h *history) meddle() {
	if h.interjections--; h.interjections < 0 {
		return
	}
	s := &h.scheduler
	m := pick(s, h.jobs...)
	operator := func(name string, act func(*engine.Engine) (decide.Record, error)) {
		h.start("operator", 0, func(e *engine.Engine) {
			_, err := act(e)
			h.note("%s %s: %v", name, m.ID, err)
		})
	}
	switch h.IntN(16) {
	case 0:
		operator("cancel", func(e *engine.Engine) (decide.Record, error) { return e.Cancel(ctx, m.ID, h.current.name) })
	case 1, 2:
		operator("requeue", func(e *engine.Engine) (decide.Record, error) {
			return e.Requeue(ctx, m.ID, decide.Revival{}, h.current.name, "")
		})
	case 3, 4:
		operator("requeue inspected", func(e *engine.Engine) (decide.Record, error) {
			return e.Requeue(ctx, m.ID, decide.Revival{Inspected: true, Fresh: h.IntN(4) == 0}, h.current.name, "inspected")
		})
	case 5:
		operator("discard", func(e *engine.Engine) (decide.Record, error) { return e.Discard(ctx, m.ID, 0, h.current.name) })
	case 6:
		h.start("operator", 0, func(e *engine.Engine) {
			_, _ = e.SetHold(ctx, decide.PauseOf(m.Train), true, "pause", "operator")
			h.sleep(h.between(0, 5*time.Minute))
			_, _ = e.SetHold(ctx, decide.PauseOf(m.Train), false, "resume", "operator")
		})
	case 7:
		h.cloud.RedriveDeadLetters()
	case 8:
		h.enqueue(m)
	case 9:
		h.callDirectly(m, 1)
	case 10, 11:
		h.reap()
	default: // a second delivery, or several receives by someone who does nothing with them
		messages := h.cloud.Messages(fakeaws.JobQueue)
		for n := pick(s, 0, 0, 0, h.maxReceives); len(messages) > 0 && n >= 0; n-- {
			again, ok := h.cloud.Redeliver(fakeaws.JobQueue, messages[0].ID, visibility)
			if !ok {
				break
			} else if n == 0 {
				h.invoke([]queue.Message{again})
			}
		}
	}
}
