// Package testkit has the small helpers that the tests of many packages share.
package testkit

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// Patience is how long a test waits for what should take a moment. It allows for a machine that is very busy.
const Patience = 3 * time.Minute

// Must returns value, and panics on an error. It is for steps that set a test up, and are not what it checks.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Check ends the test if there is any error.
func Check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// Mentions fails the test unless text holds every part.
func Mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.600q does not mention %q", text, part)
		}
	}
}

// Eventually waits for something that another process does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(Patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Need skips the test if missing says that a tool is not there. In CI it fails the test instead.
func Need(t testing.TB, missing error) {
	t.Helper()
	if missing != nil && os.Getenv("CI") == "true" {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skip(missing)
	}
}
