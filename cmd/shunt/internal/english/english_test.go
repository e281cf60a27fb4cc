package english_test

import (
	"testing"
	"time"

	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/internal/testkit"
)

func TestATimeIsToldInOneRoundUnit(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		now := time.Now()
		for want, at := range map[string]time.Time{
			"now": now.Add(-time.Millisecond), "90s ago": now.Add(-90 * time.Second), "in 3m": now.Add(170 * time.Second),
			"47h ago": now.Add(-47 * time.Hour), "2d ago": now.Add(-48 * time.Hour), "in 1s": now.Add(750 * time.Millisecond),
			"in 106752d": now.AddDate(7000, 0, 0), // as far as a Duration goes
		} {
			testkit.Equal(t, at.String(), english.Ago(at), want)
		}
	})
}

func TestACountHasItsThousandsAndItsPlural(t *testing.T) {
	for n, want := range map[int]string{0: "0 jobs", 1: "1 job", 999: "999 jobs", 1_234_567: "1,234,567 jobs"} {
		testkit.Equal(t, "the count", english.Count(n, "job"), want)
	}
}
