package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// Arrival is a message, or a direct call, for one job.
type Arrival struct {
	Train, Fingerprint string
	At                 time.Time
	TaskToken          string
	// Original returns the message in the form that is stored. It is nil for a reference.
	Original func() []byte
	// Generation is the one that the message was sent for. For a dead letter it is the one that died.
	Generation int
	// Stamped says that the message is a dead letter that has come back.
	Stamped bool
	// Problem is why the message must die at once. Unreadable adds that a requeue would not help.
	Problem    string
	Unreadable bool
	Direct     bool
	// Spent says that the message is short of receives, and cannot carry a wait.
	Spent bool
}

// Gate is what stands between a train's jobs and a worker.
type Gate struct {
	// Unknown is why the train cannot be run, if it is not declared.
	Unknown string
	// Policy has its Timeout filled in.
	Policy train.Policy
	// OutOfTime says that this invocation could not see an attempt through.
	OutOfTime      bool
	Pause, Circuit Hold
}

// maxTokens keeps a record within DynamoDB's item size. Further tokens wait in their messages.
const maxTokens = 64

// Admit decides what an arrival leads to.
func Admit(r *Record, a Arrival, g Gate, m Moment) Step {
	if r.State == job.Running && r.Claim.Token == m.Token {
		return Step{Next: Run} // this very claim landed, and its reply was lost
	}
	step, settled := r.receive(a, m)
	if settled {
		return step
	}
	if a.Stamped && r.State == job.Dead && r.Generation == a.Generation {
		if r.NeedsInspection() {
			r.owe(&r.Owed.Letter)
			return Step{Write: true}
		}
		r.revive(job.Action{Kind: "requeue", By: "a redrive from the dead-letter queue", At: m.Now}, m)
	}
	if r.State.Finished() {
		return step
	}
	if r.State == job.Running {
		if m.Now.Before(r.Claim.Lease) {
			return r.standBy(a, step.Write)
		}
		r.keep(a)
		step.Log = r.presumeDead(m)
	}
	next := Step{Write: true}
	if !r.State.Finished() {
		next = r.start(a, g, m)
	}
	next.Log = step.Log
	return next
}

// receive makes the record the arrival's job's, and notes its task token. If settled, there is no more to decide.
func (r *Record) receive(a Arrival, m Moment) (step Step, settled bool) {
	switch exists := r.Exists(m.Now); {
	case a.Original == nil && (!exists || r.Original.IsZero() && !r.State.Finished()):
		return Step{Next: Stray, Why: fmt.Sprintf("the message refers to job %q, which is not in the table", r.ID)}, true
	case !exists:
		r.create(a, m)
		step.Write = true
	case a.Fingerprint != "" && a.Fingerprint != r.Fingerprint:
		return Step{Next: Stray, Why: fmt.Sprintf("the id %q belongs to a job with another train or input", r.ID)}, true
	}
	if a.TaskToken != "" && !slices.Contains(r.Tokens, a.TaskToken) {
		if len(r.Tokens) >= maxTokens {
			return Step{Next: Hide, Until: m.Now.Add(m.Redelivery), Why: "too many tasks wait for this job"}, true
		}
		r.Tokens = append(slices.Clip(r.Tokens), a.TaskToken)
		step.Write = true
	}
	return step, false
}

func (r *Record) create(a Arrival, m Moment) {
	created := Record{
		ID: r.ID, Version: r.Version, Nonce: m.Token, Train: a.Train, Fingerprint: a.Fingerprint,
		State: job.Waiting, Generation: 1, Direct: a.Direct, Unreadable: a.Unreadable,
		CreatedAt: m.Now, UpdatedAt: m.Now, NotBefore: a.At,
	}
	if r.IsMark(m.Now) {
		created.CancelledBy, created.Actions = r.CancelledBy, r.Actions
	}
	if a.Direct {
		created.State = job.Failed
	}
	*r = created
	if a.Problem != "" {
		r.keep(a)
		r.refuse(a.Problem, m)
	}
}

// keep stores the message, unless it is stored already.
func (r *Record) keep(a Arrival) {
	if r.Original.IsZero() && a.Original != nil {
		r.Original = ValueOf(a.Original())
	}
}

// standBy handles a second message for a job that is running. It may be the only one left, so it is kept.
func (r *Record) standBy(a Arrival, changed bool) Step {
	if a.Spent && !r.Direct { // the reaper would not queue a direct job again
		r.keep(a)
		return Step{Write: true}
	}
	return Step{Write: changed, Next: Hide, Until: r.Claim.Lease, Why: "the job is running"}
}

// start claims an attempt for a job that is waiting, or says what stands in its way.
func (r *Record) start(a Arrival, g Gate, m Moment) Step {
	if a.Direct && r.State == job.Waiting {
		return Step{Write: true, Next: Hide, Until: r.NotBefore, Why: "the job is waiting in the queue"}
	}
	r.Direct = a.Direct
	if g.Unknown == "" {
		r.Rules = rulesOf(g.Policy)
	}
	if step, blocked := r.block(a, g, m); blocked {
		r.keep(a)
		return step
	}

	if a.Direct {
		r.keep(a) // there is no message behind it
	}
	r.enter(job.Running, m)
	r.Attempts++
	r.Spent++
	r.NotBefore = time.Time{}
	r.Claim = Claim{
		Token: m.Token, Attempt: r.Attempts, Generation: r.Generation,
		StartedAt: m.Now, Deadline: m.Now.Add(m.Dispatch + g.Policy.Timeout),
	}
	r.lease(m.Now.Add(m.Dispatch), m)
	return Step{Write: true, Next: Run}
}

func (r *Record) block(a Arrival, g Gate, m Moment) (step Step, blocked bool) {
	died := Step{Write: true}
	switch {
	case r.CancelledBy != "":
		r.dieCancelled(m)
		return died, true
	case r.Unreadable:
		r.die(job.FatalError, m)
		return died, true
	case m.Now.Before(r.NotBefore):
		return r.wait(a, "the job is not due yet", m), true
	case g.Unknown != "":
		return r.awaitDeploy(a, g.Unknown, m), true
	}

	r.age(g.Pause, m)
	open := g.Circuit.Active && g.Circuit.ProbeToken != m.Token
	switch {
	case g.Pause.Active:
		return r.hold(a, g.Pause.Name, m), true
	case !a.Direct && !m.Now.Before(r.LifetimeEnd):
		r.outlive(g.Circuit.Active || r.Held.IsCircuit(), m)
		return died, true
	case open && !g.Circuit.ProbeDue(m.Now):
		return r.hold(a, g.Circuit.Name, m), true
	case g.OutOfTime:
		return r.putOff(a, "the invoker has too little time left for the train's timeout", m), true
	case open:
		return Step{Next: Probe}, true
	}
	return Step{}, false
}

// age starts the job's lifetime, or lengthens it by the time that its train has been paused since it was last seen.
func (r *Record) age(pause Hold, m Moment) {
	paused := pause.TotalAt(m.Now)
	switch {
	case r.Direct:
	case r.LifetimeEnd.IsZero():
		r.LifetimeEnd, r.PausedSeen = m.Now.Add(r.Rules.Lifetime), paused
	case paused > r.PausedSeen:
		r.LifetimeEnd, r.PausedSeen = r.LifetimeEnd.Add(paused-r.PausedSeen), paused
	}
}

func (r *Record) outlive(behindCircuit bool, m Moment) {
	if behindCircuit {
		r.explain(fmt.Sprintf("its lifetime of %v ended while its circuit was open", r.Rules.Lifetime))
		r.die(job.CircuitBreakerOpen, m)
		return
	}
	r.explain(fmt.Sprintf("its lifetime of %v ended", r.Rules.Lifetime))
	r.die(job.RetryLifetimeExpired, m)
}

// refuse kills a job that can never run as it is.
func (r *Record) refuse(why string, m Moment) {
	r.note(failure.Detail{Class: failure.Permanent, Message: why})
	r.die(job.FatalError, m)
}
