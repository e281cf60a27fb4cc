package decide

import "github.com/shunt/shunt/pkg/job"

// Redrive decides what follows when SQS has given up on a message. A job that is left alone
// is written all the same: that stops a reaper from clearing its due entry on the strength of this message.
func Redrive(r *Record, a Arrival, m Moment) Step {
	step, settled := r.receive(a, m)
	if settled {
		return step
	}
	generation := a.Generation
	if a.Stamped {
		if r.State == job.Dead && r.Generation == generation {
			r.owe(&r.Owed.Letter)
			return Step{Write: true}
		}
		generation++ // it requeued its job, and has carried it since
	}
	if r.State.Finished() {
		return step
	}

	r.keep(a)
	step.Write = true
	parked := r.State == job.Waiting && (r.Owed.Reference || !r.Wake.IsZero() && (r.Held != "" || !r.Wake.After(r.NotBefore)))
	switch {
	case r.State == job.Running && m.Now.Before(r.Claim.Lease):
		a.Spent = true
		return r.standBy(a, true)
	case parked, generation < r.Generation:
		return step
	case r.State == job.Running:
		step.Log = r.presumeDead(m)
	}
	switch {
	case r.State.Finished():
	case r.CancelledBy != "":
		r.dieCancelled(m)
	default:
		r.explain("SQS redrove its message, which was received too often without being settled")
		r.die(job.MaxRetriesExceeded, m)
	}
	return step
}
