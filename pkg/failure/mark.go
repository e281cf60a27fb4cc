package failure

import "time"

// marked adds a verdict to an error, and changes neither its text nor what it wraps.
type marked struct {
	error
	verdict Verdict
}

func (m *marked) Unwrap() error { return m.error }

// Mark gives err a class. Of several marks in one chain, the outermost holds. A nil error stays nil.
func Mark(err error, class Class) error {
	if !class.Valid() {
		class = Unclassified
	}
	return Verdict{Class: class}.Mark(err)
}

// Throttle marks err as Transient because a service asked for fewer calls. The job is not retried before retryAfter,
// which may be zero. A nil error stays nil.
func Throttle(err error, retryAfter time.Duration) error {
	return Verdict{Class: Transient, Throttled: true, RetryAfter: retryAfter}.Mark(err)
}

// Uncertain marks err as a failure that may have taken effect, such as a payment whose reply never came. The attempt
// ends as a Zombie, and only an idempotent train is retried. A nil error stays nil.
func Uncertain(err error) error { return Verdict{Uncertain: true}.Mark(err) }

// Mark makes err carry all of v. A nil error stays nil.
func (v Verdict) Mark(err error) error {
	if err == nil {
		return nil
	}
	return &marked{err, v}
}
