// Package english reads and writes numbers, times and names as people do, alike on the command line and in the Deck.
package english

import (
	"fmt"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var printer = message.NewPrinter(language.English)

// Number writes n with its thousands set off.
func Number(n int) string { return printer.Sprintf("%d", n) }

// Count writes n with a noun that takes an s in the plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Span writes a length of time in one round unit.
func Span(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0fs", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0fm", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0fh", d.Hours())
	default:
		return fmt.Sprintf("%.0fd", d.Hours()/24)
	}
}

// Ago writes how far t is from now, in either direction.
func Ago(t time.Time) string {
	switch d := time.Since(t).Round(time.Second); {
	case d == 0:
		return "now"
	case d < 0:
		return "in " + Span(d.Abs())
	default:
		return Span(d) + " ago"
	}
}
