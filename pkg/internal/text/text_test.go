package text_test

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/shunt/shunt/pkg/internal/testsupport/awkward"
	"github.com/shunt/shunt/pkg/internal/text"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

func TestCleanKeepsWhatItCan(t *testing.T) {
	for s, want := range map[string]string{
		"é\n\t日本": "é\n\t日本", "0123456789": "0123456789", "0123456789a": "0123456…", "日本語日": "日本…",
		"a\x00\x7f\xff": "a���", "\uffff\u009b": "��",
	} {
		if got := text.Clean(s, 10); got != want {
			t.Errorf("Clean(%q) is %q, want %q", s, got, want)
		}
	}
}

func TestCleanTextIsSafeShortAndStaysAsItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		limit := rapid.IntRange(0, 40).Draw(t, "limit")
		got := text.Clean(s, limit)
		if len(got) > limit || !utf8.ValidString(got) || strings.ContainsAny(got, "\x00\r\x1b\x7f\u009b\ufffe\uffff") || text.Clean(got, limit) != got {
			t.Fatalf("got %q", got)
		}
	})
}

func TestJSONKeepsTextInCharactersThatSQSAccepts(t *testing.T) {
	for name, s := range awkward.Strings {
		doc := string(text.MustJSON(s))
		var got string
		if err := json.Unmarshal([]byte(doc), &got); err != nil || got != string([]rune(s)) {
			t.Errorf("%s: got %.50q, %v", name, got, err)
		}
		if strings.ContainsAny(doc, "\x00\n\ufffe\uffff") || strings.Contains(doc, `\u003c`) {
			t.Errorf("%s: got %.50q", name, doc)
		}
	}
}
