package console

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnyIDIsOneInertLineThatReadsBack(t *testing.T) {
	awkward := rapid.StringOf(rapid.RuneFrom([]rune("a\"{ \\\n\r\t\x1b\x7f\u009b\u00a0\u202e\u2066\u2028\ufeff\ufffd")))
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.OneOf(awkward, rapid.String()).Draw(t, "id")
		shown := ID(id)
		if strings.ContainsAny(shown, "\n\r\t\x1b\x7f\u009b\u202e\u2066\u2028") {
			t.Fatalf("%q is not inert", shown)
		}
		if got, err := ParseID(shown + "\r"); got != id || err != nil {
			t.Fatalf("%q reads back as %q, %v", shown, got, err)
		}
	})
}

func TestATableLinesUpWideTextAndFitsTheTerminal(t *testing.T) {
	var got strings.Builder
	table := (&Stream{w: &got, width: 40}).Table("", "NAME", "N", "DETAIL")
	table.Row("注文", 40000, strings.Repeat("x", 60))
	table.Row(Red.Of("a\tb"), 7, "")
	table.Flush()
	want := `NAME       N  DETAIL
注文  40,000  xxxxxxxxxxxxxxxxxxxxxxxxx…
a\tb       7
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", got.String(), want)
	}
}

func TestOneLongCellDoesNotPadEveryRow(t *testing.T) {
	var got strings.Builder
	table, long := New(&got).Table("", "ID", "STATE"), strings.Repeat("x", 205)
	table.Row(long, "Dead")
	table.Row("a", "Dead")
	table.Flush()
	if want := "ID  STATE\n" + long + "  Dead\na   Dead\n"; got.String() != want {
		t.Errorf("got\n%swant\n%s", got.String(), want)
	}
}
