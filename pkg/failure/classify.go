package failure

import (
	"errors"

	"github.com/shunt/shunt/pkg/internal/wraps"
)

// ClassOf returns the class that err carries: Unclassified if it carries none, and "" if it is nil.
func ClassOf(err error) Class { return Classify(err, nil).Class }

// Classify returns the verdict on err. A class that err carries wins, however deeply it is wrapped; otherwise
// classifier, which may be nil, is asked once. Joined errors are classified one by one: the highest class of
// [Classes] wins, the longest RetryAfter holds, and one uncertain error makes them all so.
//
// A worker goes one step further: a timeout or a cancellation that is left Unclassified is Transient there. Package
// traintest gives the worker's verdict.
func Classify(err error, classifier Classifier) Verdict {
	if err == nil {
		return Verdict{}
	}
	v := carried(err, classifier)
	if v.Class == "" && classifier != nil {
		v = v.merge(classifier(err))
	}
	if !v.Class.Valid() {
		v.Class = Unclassified
	}
	return v
}

// carried gathers the marks in err's tree. It leaves the class empty if nothing in the tree decides one.
func carried(err error, classifier Classifier) (v Verdict) {
	// A typed nil may panic in Unwrap. What was found above it still holds.
	defer func() { _ = recover() }()

	add := func(inner Verdict) {
		if v.Class != "" {
			inner.Class = ""
		}
		v = v.merge(inner)
	}
	for ; err != nil; err = errors.Unwrap(err) {
		switch e := err.(type) { //nolint:errorlint // this is the walk itself
		case *marked:
			add(e.verdict)
		case interface{ Unwrap() []error }:
			verdictOn := Classify
			if v.Class != "" || wraps.Several(err) {
				verdictOn = carried
			}
			if v.Class != "" {
				classifier = nil
			}
			var all Verdict
			for _, part := range e.Unwrap() {
				all = all.merge(verdictOn(part, classifier))
			}
			add(all)
		}
	}
	return v
}
