package failure_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/shunt/shunt/pkg/failure"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

func TestAMarkedNilStaysNil(t *testing.T) {
	for i, err := range []error{failure.Mark(nil, failure.Permanent), failure.Throttle(nil, time.Second), failure.Uncertain(nil)} {
		if err != nil || failure.ClassOf(err) != "" {
			t.Errorf("mark %d gave %#v", i, err)
		}
	}
}

func TestAMarkChangesNeitherTextNorIdentity(t *testing.T) {
	err := failure.Uncertain(failure.Mark(io.EOF, failure.Conflict))
	if err.Error() != "EOF" || !errors.Is(err, io.EOF) {
		t.Errorf("got %#v", err)
	}
}

func TestMarksAndTheClassifierCombine(t *testing.T) {
	conflict := func(error) failure.Verdict { return failure.Verdict{Class: failure.Conflict} }
	transient := failure.Mark(io.EOF, failure.Transient)
	for name, c := range map[string]struct {
		err  error
		want failure.Verdict
	}{
		"the outermost class holds":     {failure.Mark(failure.Mark(io.EOF, failure.Permanent), failure.Transient), failure.Verdict{Class: failure.Transient}},
		"an unknown class":              {failure.Mark(io.EOF, "Fatal"), failure.Verdict{Class: failure.Unclassified}},
		"uncertain leaves class open":   {failure.Uncertain(io.EOF), failure.Verdict{Class: failure.Conflict, Uncertain: true}},
		"uncertain cannot be covered":   {failure.Mark(errors.Join(failure.Uncertain(io.EOF)), failure.Transient), failure.Verdict{Class: failure.Transient, Uncertain: true}},
		"joined errors are asked alone": {errors.Join(transient, io.EOF), failure.Verdict{Class: failure.Conflict}},
		"two %w are one failure":        {fmt.Errorf("%w: %w", io.EOF, transient), failure.Verdict{Class: failure.Transient}},
		"a negative retry-after":        {failure.Throttle(io.EOF, -1), failure.Verdict{Class: failure.Transient, Throttled: true}},
	} {
		if got := failure.Classify(c.err, conflict); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

type knownError failure.Verdict

func (knownError) Error() string { return "known" }

func TestJoinedErrorsGiveOneVerdictInAnyOrderAndGrouping(t *testing.T) {
	rank := map[failure.Class]int{failure.Transient: 1, failure.Conflict: 2, failure.Unclassified: 3, failure.Permanent: 4}
	classifier := func(err error) failure.Verdict {
		known, _ := errors.AsType[knownError](err)
		return failure.Verdict(known)
	}
	rapid.Check(t, func(t *rapid.T) {
		var want failure.Verdict
		var errs []error
		for range rapid.IntRange(1, 6).Draw(t, "count") {
			v := failure.Verdict{
				Class: rapid.SampledFrom(failure.Classes()).Draw(t, "class"), RetryAfter: time.Duration(rapid.IntRange(0, 9).Draw(t, "wait")),
				Throttled: rapid.Bool().Draw(t, "throttled"), Uncertain: rapid.Bool().Draw(t, "uncertain"),
			}
			errs = append(errs, rapid.SampledFrom([]error{knownError(v), v.Mark(io.EOF)}).Draw(t, "form"))
			if rank[v.Class] > rank[want.Class] {
				want.Class = v.Class
			}
			want.RetryAfter, want.Throttled, want.Uncertain = max(want.RetryAfter, v.RetryAfter), want.Throttled || v.Throttled, want.Uncertain || v.Uncertain
		}
		errs = rapid.Permutation(errs).Draw(t, "order")
		cut := rapid.IntRange(0, len(errs)-1).Draw(t, "cut")
		err := errors.Join(errors.Join(errs[:cut]...), fmt.Errorf("rest: %w", errors.Join(errs[cut:]...)))
		if got := failure.Classify(err, classifier); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
