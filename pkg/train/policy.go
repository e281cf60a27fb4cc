package train

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/shunt/shunt/pkg/job"
)

// Policy says how a train's jobs are run and retried. The zero value is the defaults.
type Policy struct {
	// Attempts is how often a job may run before it dies. Default: 5. Lambda's own throttling, a pause and an open
	// circuit spend none.
	Attempts int
	// Backoff is the wait before the first retry. It doubles each time, and jitter takes up to a quarter off.
	// Default: 3 s.
	Backoff time.Duration
	// MaxBackoff is the longest such wait. Default: 1 h, or Backoff if that is longer.
	MaxBackoff time.Duration
	// Lifetime is how long after its first due delivery a job may still start an attempt. Time paused does not count.
	// Default: 24 h.
	Lifetime time.Duration
	// Timeout is how long one attempt may take. Default: the worker function's timeout, less 2 s; in a direct call
	// over HTTP, 15 min.
	Timeout time.Duration
	// Idempotent promises that repeating the train's work does no harm. Only then is an attempt retried that timed out
	// or whose outcome is unknown. Default: false.
	Idempotent bool
	// HeartbeatTimeout finds a dead attempt before its Timeout has passed: the train is stopped after half this time
	// without a written heartbeat, and the job is a Zombie after all of it. At least 2 s. Default: none.
	HeartbeatTimeout time.Duration
	// Circuit names the train's circuit. Trains that call one service may share one. Default: the train's name.
	Circuit string
	// NoCircuit lets jobs run however many of them fail. Default: false.
	NoCircuit bool
	// IgnoreClass only records the class: every failure is retried alike, and no circuit opens. Default: false.
	IgnoreClass bool
	// KeepInput also stores the input of a job that succeeds at once. Default: false.
	KeepInput bool
	// Worker names the worker that runs this train, in lower-case letters and digits. The invoker finds "payments" in
	// SHUNT_WORKER_PAYMENTS. Default: the stack's own worker.
	Worker string
}

func (p Policy) withDefaults(train string) Policy {
	p.Attempts = cmp.Or(p.Attempts, 5)
	p.Backoff = cmp.Or(p.Backoff, 3*time.Second)
	p.MaxBackoff = cmp.Or(p.MaxBackoff, max(time.Hour, p.Backoff))
	p.Lifetime = cmp.Or(p.Lifetime, 24*time.Hour)
	p.NoCircuit = p.NoCircuit || p.IgnoreClass
	if !p.NoCircuit {
		p.Circuit = cmp.Or(p.Circuit, train)
	}
	return p
}

var workerName = regexp.MustCompile(`^[a-z0-9]*$`)

func (p Policy) validate() error {
	var problems []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	// The floor of a millisecond also catches a plain number, which Go takes for nanoseconds.
	atLeast := func(field string, value, floor time.Duration) {
		require(value == 0 || value >= floor, "Policy.%s is %v, and must be at least %v", field, value, floor)
	}
	require(p.Attempts > 0, "Policy.Attempts is %d, and must be positive", p.Attempts)
	atLeast("Backoff", p.Backoff, time.Millisecond)
	atLeast("MaxBackoff", p.MaxBackoff, p.Backoff)
	atLeast("Lifetime", p.Lifetime, time.Millisecond)
	atLeast("Timeout", p.Timeout, time.Millisecond)
	atLeast("HeartbeatTimeout", p.HeartbeatTimeout, 2*time.Second)
	require(!p.NoCircuit || p.Circuit == "", "Policy.Circuit is set, and NoCircuit or IgnoreClass turns it off")
	require(len(p.Circuit) <= job.MaxTrainBytes, "Policy.Circuit is longer than %d bytes", job.MaxTrainBytes)
	require(workerName.MatchString(p.Worker) && p.Worker != "timeout" && p.Worker != "secret",
		`Policy.Worker is %q, and must be lower-case letters and digits, other than "timeout" and "secret"`, p.Worker)
	return errors.Join(problems...)
}
