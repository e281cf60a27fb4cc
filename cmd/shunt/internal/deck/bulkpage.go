package deck

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
)

const (
	progressEvery    = time.Second
	minRate, maxRate = 0.01, 100_000
)

type bulkPage struct {
	bulkState
	// Verb and Past name the action.
	Verb, Past                 string
	ByReason, ByTrain, LeftOut []share
	// Again is the address that previews the same selection anew. An inspection is not carried over to it, since a job
	// may have died again.
	Again string
}

var verbs = map[admin.Action]struct{ verb, past string }{
	admin.Requeue: {"Requeue", "requeued"},
	admin.Discard: {"Discard", "discarded"},
	admin.Cancel:  {"Cancel", "cancelled"},
}

// preview starts a bulk action on the jobs that were ticked or, if the form says so, on all that match the filter.
func (c *console) preview(w http.ResponseWriter, r *http.Request) error {
	f, err := filterOf(r.URL.Query())
	if err != nil {
		return err
	}
	action := admin.Action(r.FormValue("action"))
	if _, known := verbs[action]; !known {
		return invalid("action %q: it must be requeue, discard or cancel", action)
	}
	selection := admin.Selection{All: r.Form.Has("all"), Inspected: r.Form.Has("inspected")}
	if selection.All {
		selection.Filter = f.Filter
	} else if selection.IDs, err = selectedIDs(r); err != nil {
		return err
	}
	b := &bulk{bulkState: bulkState{ID: rand.Text(), Action: action, Filter: f, Selection: selection, Phase: counting}}
	if err := c.bulks.add(b); err != nil {
		return err
	}
	b.count(c)
	return c.goTo(w, r, link("bulk", "id", b.ID))
}

// selectedIDs reads ids that the page has escaped once more, because a browser rewrites the line ends in a form.
func selectedIDs(r *http.Request) ([]string, error) {
	var ids []string
	for _, escaped := range r.PostForm["job"] {
		id, err := url.QueryUnescape(escaped)
		if err != nil {
			return nil, invalid("selection: %v", err)
		}
		ids = append(ids, id)
	}
	if len(ids) == 0 {
		return nil, invalid("selection: tick some jobs, or choose all that match")
	}
	return ids, nil
}

func (c *console) showBulk(w http.ResponseWriter, r *http.Request) error {
	b, err := c.bulks.find(r.URL.Query().Get("id"))
	if err != nil {
		return err
	}
	p := bulkPage{bulkState: b.state(), Verb: verbs[b.Action].verb, Past: verbs[b.Action].past}
	p.Again = link(p.Filter.On("preview"), "action", p.Action)
	if p.Preview != nil {
		p.ByReason, p.ByTrain, p.LeftOut = shares(p.Preview.ByReason), shares(p.Preview.ByTrain), shares(p.Preview.NeedInspection)
	}
	v := view{Template: "bulk", Title: p.Verb + " jobs", Section: "jobs", Data: p}
	if p.Busy() {
		v.Every = progressEvery
	}
	return c.render(w, r, v)
}

// Outcomes counts the jobs of a sample that have not failed again, by the state in which they were last seen.
func (r run) Outcomes() []share {
	states := map[job.State]int{}
	for _, s := range r.Fared {
		if !admin.FailedAgain(s) {
			states[s.State]++
		}
	}
	return shares(states)
}

// FailedAgain returns the jobs of a sample that did.
func (r run) FailedAgain() []job.Summary {
	return slices.DeleteFunc(slices.Clone(r.Fared), func(s job.Summary) bool { return !admin.FailedAgain(s) })
}

// Doubtful reports whether the run is a sample that has not been seen to succeed as a whole.
func (r run) Doubtful() bool {
	return r.Sample > 0 && (len(r.Fared) == 0 || slices.ContainsFunc(r.Fared, func(s job.Summary) bool { return s.State != job.Succeeded }))
}

func (c *console) runBulk(w http.ResponseWriter, r *http.Request) error {
	b, err := c.bulks.find(r.URL.Query().Get("id"))
	if err != nil {
		return err
	}
	o, err := orderOf(r, b.Action)
	if err != nil {
		return err
	}
	b.start(c, o)
	return c.goTo(w, r, link("bulk", "id", b.ID))
}

func orderOf(r *http.Request, action admin.Action) (o order, err error) {
	if o.Step, err = strconv.Atoi(r.FormValue("step")); err != nil {
		return o, invalid("step %q: send the form from the preview", r.FormValue("step"))
	}
	if r.Form.Has("try") {
		if action != admin.Requeue {
			return o, invalid("sample: only a requeue can be tried first")
		}
		if o.Sample, err = wholeNumber(r, "sample", maxSample); err != nil {
			return o, err
		}
	}
	if rate := r.FormValue("rate"); rate != "" {
		if o.Rate, err = strconv.ParseFloat(rate, 64); err != nil || !(o.Rate >= minRate && o.Rate <= maxRate) {
			return o, invalid("rate %q: it must be from %v to %s jobs a second, or empty", rate, minRate, english.Number(maxRate))
		}
	}
	o.Fresh = r.Form.Has("fresh")
	return o, nil
}

func (c *console) stopBulk(w http.ResponseWriter, r *http.Request) error {
	b, err := c.bulks.find(r.URL.Query().Get("id"))
	if err != nil {
		return err
	}
	b.halt()
	return c.goTo(w, r, link("bulk", "id", b.ID))
}
