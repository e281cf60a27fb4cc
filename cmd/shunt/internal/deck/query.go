package deck

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
)

// filter is an admin.Filter as an address holds it: with an age, where that has a time.
type filter struct {
	admin.Filter
	Age string
}

func filterOf(query url.Values) (filter, error) {
	f := filter{admin.Filter{
		State: english.Spelt(query.Get("state"), job.States()), Reason: english.Spelt(query.Get("reason"), job.Reasons()),
		Class: english.Spelt(query.Get("class"), failure.Classes()), Train: query.Get("train"), Group: strings.ToLower(query.Get("group")),
	}, query.Get("since")}
	if f.Age != "" {
		age, err := english.ParseSpan(f.Age)
		if err != nil {
			return f, invalid("window %q: %v", f.Age, err)
		}
		f.Since = time.Now().Add(-age)
	}
	return f, f.Validate()
}

// On returns the address of a page with this filter.
func (f filter) On(page string) string {
	return link(page, "state", f.State, "reason", f.Reason, "class", f.Class, "train", f.Train, "since", f.Age, "group", f.Group)
}

// Ages are the windows to offer, with the filter's own among them.
func (f filter) Ages() []string {
	ages := []string{"15m", "1h", "6h", "24h", "7d"}
	if f.Age != "" && !slices.Contains(ages, f.Age) {
		ages = append(ages, f.Age)
	}
	return ages
}

// MayHaveReason reports whether the state allows for a reason, by trying one.
func (f filter) MayHaveReason() bool {
	return admin.Filter{State: f.State, Reason: job.FatalError}.Validate() == nil
}

// term is one condition of a filter.
type term struct{ Name, Value string }

// Terms returns the conditions that are set.
func (f filter) Terms() []term {
	return slices.DeleteFunc([]term{
		{"state", string(f.State)}, {"reason", string(f.Reason)}, {"class", string(f.Class)},
		{"train", f.Train}, {"since", f.Age}, {"group", f.Group},
	}, func(t term) bool { return t.Value == "" })
}

// readForm parses an action's form. One that is cut short or too large must not pass for one with fields left out.
func readForm(r *http.Request) error {
	err := r.ParseForm()
	if err == nil {
		err = r.ParseMultipartForm(maxFormBytes)
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return invalid("form: %v", err)
	}
	return nil
}

// wholeNumber reads a field that must be from 1 to limit.
func wholeNumber(r *http.Request, name string, limit int) (int, error) {
	n, err := strconv.Atoi(r.FormValue(name))
	if err != nil || n < 1 || n > limit {
		return 0, invalid("%s %q: it must be a whole number from 1 to %s", name, r.FormValue(name), english.Number(limit))
	}
	return n, nil
}
