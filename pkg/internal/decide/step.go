package decide

import (
	"fmt"
	"time"

	"github.com/shunt/shunt/pkg/job"
)

// Moment is what a decision knows of the world beyond the record.
type Moment struct {
	Now time.Time
	Timings
	// Token is random, and the same for every try of one operation, so that a write can recognise itself.
	Token string
	// Jitter is random, from 0 to 1.
	Jitter float64
}

// Step is a decision. The record that it was made on has been changed to match.
type Step struct {
	// Log is written before the record, so that a record never tells of an attempt that the history lacks.
	Log []Entry
	// Write says that the record must be stored, on the condition that it has not changed, before Next is done.
	Write bool
	Next  Next
	// Until goes with Hide.
	Until time.Time
	// Why goes with Stray, and with a Hide for which a direct caller is owed an explanation.
	Why string
}

// Next is what to do with the message in hand.
type Next int

const (
	// Drop deletes the message.
	Drop Next = iota
	// Hide leaves the message to come back.
	Hide
	// Run runs the attempt that has been claimed.
	Run
	// Probe asks for the open circuit's probe, and then for another decision.
	Probe
	// Stray says that the message is not this job's. It must die under an id of its own.
	Stray
)

// Entry is an attempt for the history.
type Entry struct {
	job.Attempt
	// Claim and Presumed tell entries apart: an attempt that is presumed dead may still report.
	Claim    string
	Presumed bool
}

// Timings are the graces and intervals of a stack.
type Timings struct {
	// Retention is how long a finished job is kept.
	Retention time.Duration
	// Dispatch is allowed for a worker to start, on top of the train's timeout.
	Dispatch time.Duration
	// Grace is how long a lease outlasts its attempt's deadline. It covers the reply, the settle and clock skew.
	Grace time.Duration
	// Beat is the time between heartbeats.
	Beat time.Duration
	// DeployGrace is how long a job waits for a train that is not there yet.
	DeployGrace time.Duration
	// LongWait is the longest wait that rides on a message's visibility timeout.
	LongWait time.Duration
	// Backstop is how overdue such a message may be before the reaper sends a reference as well.
	Backstop time.Duration
	// Redelivery is the longest that a job is put off when it could not be tried at all.
	Redelivery time.Duration
	// Owed is how long whoever noted work has to do it, before the reaper takes over.
	Owed time.Duration
	// HoldsRefresh is how long a process trusts what it knows of pauses and circuits.
	HoldsRefresh time.Duration
	// FirstProbe and MaxProbe bound the wait before an open circuit is probed.
	FirstProbe, MaxProbe time.Duration
	// Reap is the time between two runs of the reaper.
	Reap time.Duration
	// SweepDelay is how long one request to sweep the DLQ covers later ones. SweepHide is how long a sweep may hide
	// the letters that it has seen.
	SweepDelay, SweepHide time.Duration
}

// StandardTimings are for a deployed stack.
var StandardTimings = Timings{
	Retention: 14 * 24 * time.Hour, Dispatch: 2 * time.Second, Grace: 30 * time.Second, Beat: 5 * time.Second,
	DeployGrace: 5 * time.Minute, LongWait: 15 * time.Minute, Backstop: 15 * time.Minute, Redelivery: 15 * time.Minute,
	Owed: 30 * time.Second, HoldsRefresh: 4 * time.Second, FirstProbe: 30 * time.Second, MaxProbe: 10 * time.Minute,
	Reap: time.Minute, SweepDelay: 10 * time.Second, SweepHide: 5 * time.Minute,
}

// ShortTimings are for the local stack.
var ShortTimings = Timings{
	Retention: StandardTimings.Retention, Dispatch: 2 * time.Second, Grace: 2 * time.Second, Beat: 2 * time.Second,
	LongWait: 20 * time.Second, Backstop: 2 * time.Minute, Redelivery: 2 * time.Second,
	Owed: 5 * time.Second, HoldsRefresh: time.Second, FirstProbe: 5 * time.Second, MaxProbe: 20 * time.Second,
	Reap: time.Second, SweepDelay: time.Second, SweepHide: 20 * time.Second,
}

// Doubled returns first doubled n times, and no more than limit.
func Doubled(first time.Duration, n int, limit time.Duration) time.Duration {
	for ; n > 0 && first < limit; n-- {
		if first > limit/2 {
			return limit
		}
		first *= 2
	}
	return min(first, limit)
}

// Jittered takes up to a quarter off d, so that jobs which failed together do not return together.
func (m Moment) Jittered(d time.Duration) time.Duration {
	return d - time.Duration(m.Jitter*float64(d/4)).Truncate(time.Millisecond)
}

// TimingsNamed returns the timings of that name, which is "standard" if it is empty. They keep a finished job for
// retentionDays, unless that is 0.
func TimingsNamed(name string, retentionDays int) (t Timings, err error) {
	switch t = StandardTimings; name {
	case "", "standard":
	case "short":
		t = ShortTimings
	default:
		err = fmt.Errorf(`is %q, and must be "standard" or "short"`, name)
	}
	if retentionDays > 0 {
		const century = 36_500
		t.Retention = 24 * time.Hour * time.Duration(min(retentionDays, century))
	}
	return t, err
}
