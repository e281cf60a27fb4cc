package testkit_test

import (
	"io"
	"sync"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
)

// witness notes how a helper would end a test.
type witness struct {
	testing.TB
	verdict string
}

func (w *witness) Errorf(string, ...any) { w.verdict = "fails" }
func (w *witness) Fatal(...any)          { w.verdict = "fails" }
func (w *witness) Skip(...any)           { w.verdict = "skips" }

func TestEachHelperCanFail(t *testing.T) {
	for name, c := range map[string]struct {
		ci, want string
		use      func(testing.TB)
	}{
		"Check":              {"", "fails", func(t testing.TB) { testkit.Check(t, nil, io.EOF) }},
		"Equal":              {"", "fails", func(t testing.TB) { testkit.Equal(t, "n", 1, 2) }},
		"Mentions":           {"", "fails", func(t testing.TB) { testkit.Mentions(t, "ab", "a", "c") }},
		"a missing tool":     {"", "skips", func(t testing.TB) { testkit.NeedTools(t, "no-such-tool") }},
		"the same one in CI": {"true", "fails", func(t testing.TB) { testkit.NeedTools(t, "no-such-tool") }},
	} {
		t.Setenv("CI", c.ci)
		w := &witness{TB: t}
		if c.use(w); w.verdict != c.want {
			t.Errorf("%s: got %q, want %q", name, w.verdict, c.want)
		}
	}
}

// With -race, this crashes in a plain synctest bubble.
func TestABubbleSurvivesTimersThatAreAlreadyDue(t *testing.T) {
	const goroutines, timers = 8, 20_000
	testkit.Bubble(t, func(t *testing.T) {
		start := time.Now()
		var running sync.WaitGroup
		for range goroutines {
			running.Go(func() {
				for range timers {
					<-time.After(0)
				}
			})
		}
		running.Wait()
		testkit.Equal(t, "time passed", time.Since(start), 0)
	})
}
