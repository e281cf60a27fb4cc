package deck

import (
	"crypto/sha256"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shunt/shunt/cmd/shunt/internal/counted"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/cmd/shunt/internal/hidden"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
)

var helpers = template.FuncMap{
	"ago":     english.Ago,
	"classes": failure.Classes,
	"count":   english.Count,
	"digest":  digest,
	"iso":     func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"link":    link,
	"number":  english.Number,
	"percent": percent,
	"reasons": job.Reasons,
	"size":    size,
	"states":  job.States,
	"took":    took,
	"utc":     func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
}

// reveal spells out the characters that would hide, or reorder the text around them. It is applied to whole pages, so
// that no template can forget it. The spelling is JSON's, so that a document in a page still has the same value.
func reveal(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for {
		i := strings.IndexFunc(s, hidden.Is)
		if i < 0 {
			b.WriteString(s)
			return b.String()
		}
		r, width := utf8.DecodeRuneInString(s[i:])
		fmt.Fprintf(&b, `%s\u%04x`, s[:i], r)
		s = s[i+width:]
	}
}

// link returns the address of a page with a query, given as names and values in turn. Empty values are left out. A page
// that has a query already keeps it, less the names given.
func link(page string, pairs ...any) string {
	path, raw, _ := strings.Cut(page, "?")
	query, _ := url.ParseQuery(raw) // it is one that link made
	for pair := range slices.Chunk(pairs, 2) {
		name, value := fmt.Sprint(pair[0]), fmt.Sprint(pair[1])
		if query.Set(name, value); value == "" {
			query.Del(name)
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// digest names any text in characters that suit an element's id.
func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:12])
}

func percent(part, whole int) string {
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(max(whole, 1)))
}

func size(bytes int) string {
	switch {
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	case bytes >= 1<<10:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return english.Count(bytes, "byte")
}

func took(from, to time.Time) string {
	d := to.Sub(from)
	if d < time.Millisecond {
		return "<1ms"
	}
	return d.Round(time.Millisecond).String()
}

// share is one name's part of a total.
type share struct {
	Name         string
	Count, Total int
}

// shares returns counts with the largest first.
func shares[K ~string](counts map[K]int) []share {
	total, list := counted.Sum(counts), make([]share, 0, len(counts))
	for _, name := range counted.MostFirst(counts) {
		list = append(list, share{string(name), counts[name], total})
	}
	return list
}
