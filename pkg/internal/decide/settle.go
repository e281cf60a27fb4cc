package decide

import (
	"time"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/text"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
)

// Settle decides what follows from the reply to a claim.
func Settle(r *Record, claim Claim, reply wire.Reply, a Arrival, m Moment) Step {
	mine := r.Claim.Token == claim.Token
	if mine && r.Claim.Reported {
		return r.leave(m) // this very write landed, and its reply was lost
	}
	if !mine || r.State != job.Running {
		return r.late(claim, reply, m)
	}

	r.Claim.RequestID = reply.RequestID
	switch reply.Fate {
	case wire.Unknown:
		r.keep(a)
		r.Claim.Trouble = text.Clean(reply.Detail.Message, summaryBytes)
		return r.standBy(a, true)
	case wire.Busy, wire.NoSuchTrain:
		return r.refund(reply, a, m)
	}

	r.Claim.Reported = true
	r.DeferredSince, r.UnknownSince = time.Time{}, time.Time{}
	if reply.Outcome == job.OutcomeSucceeded {
		if r.Rules.KeepInput {
			r.keep(a)
		}
		r.succeed(reply, m)
		return Step{Write: true}
	}
	r.keep(a)
	r.fail(reply.Outcome, reply.Detail, m)
	step := Step{Write: true}
	if r.State == job.Waiting {
		r.NotBefore = m.Now.Add(max(r.NotBefore.Sub(m.Now), reply.Lingers))
		step = r.wait(a, "", m)
	}
	step.Log = []Entry{entry(claim, reply, m)}
	return step
}

// leave disposes of a message without a write, so it can drop only that of a finished job.
func (r *Record) leave(m Moment) Step {
	if r.State.Finished() {
		return Step{}
	}
	return Step{Next: Hide, Until: m.Now.Add(min(r.NotBefore.Sub(m.Now), m.LongWait))}
}

// refund takes back an attempt that never started.
func (r *Record) refund(reply wire.Reply, a Arrival, m Moment) Step {
	r.keep(a)
	r.Claim.Reported = true
	r.Attempts--
	r.Spent--
	switch {
	case r.CancelledBy != "":
		r.dieCancelled(m)
		return Step{Write: true}
	case reply.Fate == wire.NoSuchTrain:
		return r.awaitDeploy(a, reply.Detail.Message, m)
	default:
		return r.putOff(a, reply.Detail.Message, m)
	}
}

// late handles the result of an attempt that has lost its lease.
func (r *Record) late(claim Claim, reply wire.Reply, m Moment) Step {
	if reply.Fate != wire.Reported && reply.Fate != wire.Undelivered || !r.Exists(m.Now) {
		return r.leave(m)
	}
	if reply.Outcome == job.OutcomeSucceeded && r.Claim.Token == claim.Token {
		r.Claim.Reported, r.Claim.RequestID = true, reply.RequestID
		r.succeed(reply, m)
		return Step{Write: true}
	}
	step := r.leave(m)
	step.Log = []Entry{entry(claim, reply, m)}
	if !r.ExpiresAt.IsZero() {
		r.owe(&r.Owed.Tidy)
		step.Write = true
	}
	return step
}

func entry(claim Claim, reply wire.Reply, m Moment) Entry {
	d := reply.Detail
	return Entry{Claim: claim.Token, Attempt: job.Attempt{
		Number: claim.Attempt, Generation: claim.Generation, Outcome: reply.Outcome,
		Class: d.Class, Junction: d.Junction, Message: d.Message, ErrorType: d.Type,
		Throttled: d.Throttled, RetryAfterSeconds: d.RetryAfterSeconds, Branches: d.Branches, Stack: d.Stack,
		StartedAt: claim.StartedAt, EndedAt: m.Now, RequestID: reply.RequestID,
	}}
}

// Success returns the attempt with which the job succeeded. It has no item of its own.
func (r *Record) Success() Entry {
	return entry(r.Claim, wire.Reply{Outcome: job.OutcomeSucceeded, RequestID: r.Claim.RequestID}, Moment{Now: r.UpdatedAt})
}

// presumeDead ends an attempt whose lease has run out. If the job is to be retried, it is parked.
func (r *Record) presumeDead(m Moment) []Entry {
	reply := wire.Reply{Outcome: job.OutcomeZombie, RequestID: r.Claim.RequestID, Detail: failure.Detail{
		Class: failure.Unclassified, Message: "the attempt never reported, and its lease ran out",
	}}
	if r.Claim.Trouble != "" {
		reply.Detail.Message += ": " + r.Claim.Trouble
	}
	presumed := entry(r.Claim, reply, m)
	presumed.Presumed = true
	if r.fail(reply.Outcome, reply.Detail, m); r.State == job.Waiting {
		r.Wake = r.NotBefore
	}
	return []Entry{presumed}
}

func (r *Record) succeed(reply wire.Reply, m Moment) {
	if r.State == job.Dead {
		r.withdrawLetter()
	}
	r.enter(job.Succeeded, m)
	r.Output = ValueOf(reply.Output)
	r.Side = r.Side || reply.Checkpointed
	// What no decision needs any more goes, to keep the record within one write unit.
	r.Reason, r.Failure, r.Rules = "", Failure{}, Rules{}
	r.NotBefore, r.LifetimeEnd, r.Claim.Deadline, r.Claim.Lease = time.Time{}, time.Time{}, time.Time{}, time.Time{}
	r.retire(m.Now.Add(m.Retention))
}

// fail moves the job on from an attempt that did not succeed: to its death, its caller, or a wait until NotBefore.
func (r *Record) fail(outcome job.Outcome, d failure.Detail, m Moment) {
	r.Side = true
	r.note(d)
	reason, retry := r.Rules.judge(outcome, d)
	retryAfter := d.RetryAfter()
	if r.Rules.IgnoreClass {
		retryAfter = 0
	}
	switch {
	case r.CancelledBy != "" && outcome != job.OutcomeCancelled:
		r.dieCancelled(m)
	case r.Direct && (retry || outcome == job.OutcomeFailed):
		r.enter(job.Failed, m)
	case !retry || r.Spent >= r.Rules.Attempts:
		r.die(reason, m)
	case retryAfter > 0 && !m.Now.Add(retryAfter).Before(r.LifetimeEnd):
		r.explain("it was asked to wait " + retryAfter.String() + ", which is beyond its lifetime")
		r.die(job.Throttled, m)
	default:
		r.enter(job.Waiting, m)
		backoff := m.Jittered(Doubled(r.Rules.Backoff, r.Spent-1, r.Rules.MaxBackoff))
		r.NotBefore = m.Now.Add(max(min(backoff, r.LifetimeEnd.Sub(m.Now)), retryAfter))
	}
}

// judge says whether such a failure is retried, and the reason if the job dies of it. The outcome comes before the class.
func (rules Rules) judge(outcome job.Outcome, d failure.Detail) (reason job.Reason, retry bool) {
	switch {
	case outcome == job.OutcomeCancelled:
		return job.Cancelled, false
	case outcome == job.OutcomeTimeout:
		return job.Timeout, rules.Idempotent
	case outcome == job.OutcomeHeartbeatFailure:
		return job.HeartbeatFailure, rules.Idempotent
	case outcome != job.OutcomeFailed:
		return job.Zombie, rules.Idempotent
	case rules.IgnoreClass:
		return job.MaxRetriesExceeded, true
	case d.Class == failure.Permanent:
		return job.FatalError, false
	case d.Class == failure.Transient && d.Throttled:
		return job.Throttled, true
	case d.Class == failure.Transient:
		return job.Transient, true
	default:
		return job.MaxRetriesExceeded, true
	}
}

func (r *Record) note(d failure.Detail) {
	r.Failure = Failure{d.Class, d.Junction, d.Type, text.Clean(d.Message, summaryBytes)}
}

// explain puts the cause of a death that was no attempt's in front of the last failure.
func (r *Record) explain(cause string) {
	if r.Failure.Message != "" {
		cause += "; last failure: " + r.Failure.Message
	}
	r.Failure.Message = text.Clean(cause, summaryBytes)
}

func (r *Record) die(reason job.Reason, m Moment) {
	r.enter(job.Dead, m)
	r.Reason, r.NotBefore = reason, time.Time{}
	if reason == job.Cancelled {
		r.Failure.Class = ""
	} else if r.Failure.Class == "" {
		r.Failure.Class = failure.Unclassified
	}
	r.owe(&r.Owed.Letter)
}

func (r *Record) dieCancelled(m Moment) {
	r.explain("cancelled by " + r.CancelledBy)
	r.die(job.Cancelled, m)
}

// retire lets the job and its side items expire.
func (r *Record) retire(at time.Time) {
	r.ExpiresAt = at
	if r.Side {
		r.owe(&r.Owed.Tidy)
	}
}
