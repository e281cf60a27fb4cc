// Package golden pins a format to a file in testdata. Run a package's tests with -update to rewrite its files.
package golden

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Check fails t unless testdata/name holds got and a newline. It returns what the file holds, for a reader to be tried on.
func Check(t testing.TB, name string, got []byte) []byte {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, slices.Concat(got, []byte("\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if want = bytes.TrimRight(want, "\r\n"); !bytes.Equal(got, want) {
		t.Errorf("%s has changed; if that is meant, run with -update\n got: %s\nwant: %s", path, got, want)
	}
	return want
}
