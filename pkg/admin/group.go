package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/shunt/shunt/pkg/job"
)

// Triage is dead jobs, grouped by why they died.
type Triage struct {
	Total int `json:"total"`
	// LowerBound says that there are more than were read.
	LowerBound bool `json:"lowerBound,omitempty"`
	// Reasons has the most common first.
	Reasons []ReasonGroup `json:"reasons"`
}

// ReasonGroup is the jobs that died for one reason.
type ReasonGroup struct {
	Reason     job.Reason `json:"reason"`
	Meaning    string     `json:"meaning"`
	Advice     string     `json:"advice"`
	Count      int        `json:"count"`
	LowerBound bool       `json:"lowerBound,omitempty"`
	// NeedInspection counts the jobs that need it.
	NeedInspection int `json:"needInspection"`
	// Groups has the most common first.
	Groups []Group `json:"groups"`
}

// Group is the jobs that died for one reason, in one train, at one junction, of one kind of error.
type Group struct {
	// Key selects the group in a Filter.
	Key       string     `json:"key"`
	Reason    job.Reason `json:"reason"`
	Train     string     `json:"train"`
	Junction  string     `json:"junction"`
	ErrorType string     `json:"errorType"`
	// Pattern is the error's text, with # for each id and number.
	Pattern string `json:"pattern"`
	Count   int    `json:"count"`
	// NeedInspection counts the jobs that need it.
	NeedInspection int       `json:"needInspection"`
	First          time.Time `json:"first"`
	Last           time.Time `json:"last"`
	// Example is the job that died last.
	Example job.Summary `json:"example"`
}

type kind struct {
	reason                              job.Reason
	train, junction, errorType, pattern string
}

func kindOf(s job.Summary) kind {
	return kind{s.Reason, s.Train, fold(s.Junction, s.ID), s.ErrorType, fold(s.Message, s.ID)}
}

func (k kind) key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", k))
	return fmt.Sprintf("%x", sum[:5])
}

// varies reports whether a word is an address, has a digit in it, or is a hexadecimal id that happens to have none.
func varies(word string) bool {
	return strings.ContainsAny(word, "0123456789@") || len(word) >= 8 && strings.Trim(word, "abcdefABCDEF") == ""
}

// fold puts a # for each word that is the job's id, or varies from job to job.
func fold(text, id string) string {
	var folded strings.Builder
	for text != "" {
		end := strings.IndexFunc(text, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.@", r)
		})
		if end < 0 {
			end = len(text)
		}
		if word := strings.TrimRight(text[:end], "."); word == "" {
			end = max(end, 1)
			folded.WriteString(text[:end])
		} else if end = len(word); word == id || varies(word) {
			folded.WriteByte('#')
		} else {
			folded.WriteString(word)
		}
		text = text[end:]
	}
	return folded.String()
}

// grouper sorts the jobs of one reason, which it is given newest first.
type grouper map[kind]*Group

func (groups grouper) add(s job.Summary) {
	k := kindOf(s)
	g := groups[k]
	if g == nil {
		g = &Group{
			Key: k.key(), Reason: k.reason, Train: k.train, Junction: k.junction, ErrorType: k.errorType, Pattern: k.pattern,
			Last: s.UpdatedAt, Example: s,
		}
		groups[k] = g
	}
	g.Count, g.First = g.Count+1, s.UpdatedAt
	if s.NeedsInspection {
		g.NeedInspection++
	}
}

func (t *Triage) add(reason job.Reason, groups grouper, lowerBound bool) {
	rg := ReasonGroup{Reason: reason, Meaning: reason.Meaning(), Advice: reason.Advice(), LowerBound: lowerBound}
	for g := range maps.Values(groups) {
		rg.Groups, rg.Count = append(rg.Groups, *g), rg.Count+g.Count
		rg.NeedInspection += g.NeedInspection
	}
	slices.SortFunc(rg.Groups, func(a, b Group) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Key, b.Key)) })
	t.Total, t.LowerBound = t.Total+rg.Count, t.LowerBound || lowerBound
	if rg.Count > 0 {
		t.Reasons = append(t.Reasons, rg)
	}
	slices.SortFunc(t.Reasons, func(a, b ReasonGroup) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason))
	})
}

// Triage groups all the dead jobs that match. It reads an index entry for each.
func (c *Client) Triage(ctx context.Context, f Filter) (Triage, error) {
	if err := f.Validate(); err != nil {
		return Triage{}, err
	}
	if f.State != "" && f.State != job.Dead {
		return Triage{}, invalid("filter: only jobs that are Dead are grouped, not %s", f.State)
	}
	return c.surveyDead(ctx, f, unlimited, nil)
}
