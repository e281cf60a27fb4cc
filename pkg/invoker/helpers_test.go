package invoker_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

type stack = stacktest.Stack

var (
	eachMode = stacktest.EachMode
	script   = stacktest.Script

	defaults   train.Policy
	idempotent = train.Policy{Idempotent: true}

	errPlain     = errors.New("no luck")
	errTransient = failure.Mark(errPlain, failure.Transient)
	errConflict  = failure.Mark(errPlain, failure.Conflict)
	errPermanent = failure.Mark(errPlain, failure.Permanent)
	errUncertain = failure.Uncertain(errPlain)
)

func remote(t *testing.T, scenario func(*testing.T, *stack)) {
	stacktest.Run(t, stacktest.Remote, scenario)
}

// history spells a job's attempts as outcome/class, with a + for one that was late.
func history(j job.Job) string {
	var words []string
	for _, a := range j.Attempts {
		word := strings.TrimSuffix(string(a.Outcome)+"/"+string(a.Class), "/")
		if a.Late {
			word += "+"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// quoted returns a JSON string of n bytes.
func quoted(n int) string { return `"` + strings.Repeat("x", n-2) + `"` }
