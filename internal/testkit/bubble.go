package testkit

import (
	"runtime"
	"testing"
	"testing/synctest"
)

// Bubble is [synctest.Test] on one processor, as the functions are deployed. On two, Go 1.26's race detector can crash:
// a bubble's timers share one race context, and one that is already due fires on whichever thread touches it. Races
// are still found, since the detector goes by ordering and not by overlap.
func Bubble(t *testing.T, f func(*testing.T)) {
	t.Helper()
	t.Setenv("GOMAXPROCS", "1") // refuses a parallel test, which could restore the count under another's bubble
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, f) //nolint:forbidigo // this is the one caller
}
