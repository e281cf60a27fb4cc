package deck

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/shunt/shunt/cmd/shunt/internal/counted"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
)

const (
	defaultWindow = "1h"
	// The most errors shown for a reason, on the overview and in the full grouping.
	topErrors, allErrors = 3, 200
	recentActions        = 5
)

// overviewLife keeps an overview for longer the more it cost.
func overviewLife(o admin.Overview) time.Duration {
	switch entries := o.Dead.Total + counted.Sum(o.Stats.Failures); {
	case o.Dead.LowerBound || len(o.Stats.PartialFailures) > 0 || entries > 5000:
		return time.Minute
	case entries > 500:
		return 30 * time.Second
	default:
		return 10 * time.Second
	}
}

func triageLife(admin.Triage) time.Duration { return time.Minute }

type overviewPage struct {
	admin.Overview
	Filter           filter
	Failures, Deaths chart
	Reasons          []reasonView
	Held             []admin.Hold
	Recent           []holdAction
	Trains           []trainRow
	// TrainNames are those that the overview has met, to suggest in a field.
	TrainNames []string
}

// Budget is the most entries that an overview reads of one reason or class.
func (overviewPage) Budget() int { return admin.OverviewBudget }

// IsRecent reports whether a paused train has a recent job.
func (p overviewPage) IsRecent(train string) bool { return slices.Contains(p.RecentTrains, train) }

type holdAction struct {
	job.Action
	Name string
}

type trainRow struct {
	Name           string
	Failures, Dead int
}

func (c *console) overview(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	f, err := filterOf(url.Values{"since": {cmp.Or(query.Get("since"), defaultWindow)}, "train": {query.Get("train")}})
	if err != nil {
		return err
	}
	v := view{Template: "overview", Title: "Overview", Section: "overview"}
	found, err := c.overviews.get(r, f.On(""), func(ctx context.Context) (admin.Overview, error) {
		return c.Client.Overview(ctx, admin.Window{Since: f.Since, Train: f.Train})
	})
	if err != nil {
		return err
	}
	if found == nil {
		return c.loading(w, r, v)
	}
	v.Data, v.ReadAt, v.Every = newOverviewPage(found.value, f), found.at, overviewLife(found.value)
	if f.Train != "" {
		v.Every = time.Minute // it has also read the other trains' entries, and does not say how many
	}
	return c.render(w, r, v)
}

func newOverviewPage(o admin.Overview, f filter) overviewPage {
	p := overviewPage{
		Overview: o, Filter: f,
		Failures: newChart(o.Stats, failure.Classes(), o.Stats.PartialFailures, func(c admin.Counts) map[failure.Class]int { return c.Failures }),
		Deaths:   newChart(o.Stats, job.Reasons(), o.Stats.PartialDead, func(c admin.Counts) map[job.Reason]int { return c.Dead }),
		Reasons:  reasonViews(o.Dead, filter{Filter: admin.Filter{Train: f.Train}}, topErrors),
	}
	p.Failures.ID, p.Failures.Title, p.Failures.Empty = "failures", "Failed attempts by class", "No attempt failed in this window"
	p.Deaths.ID, p.Deaths.Title, p.Deaths.Empty = "deaths", "Deaths by reason", "No job died in this window"

	names := map[string]bool{}
	for name, counts := range o.Stats.ByTrain {
		p.Trains, names[name] = append(p.Trains, trainRow{name, counted.Sum(counts.Failures), counted.Sum(counts.Dead)}), true
	}
	slices.SortFunc(p.Trains, func(a, b trainRow) int {
		return cmp.Or(cmp.Compare(b.Dead, a.Dead), cmp.Compare(b.Failures, a.Failures), cmp.Compare(a.Name, b.Name))
	})
	for _, reason := range o.Dead.Reasons {
		for _, group := range reason.Groups {
			names[group.Train] = true
		}
	}
	delete(names, "")
	p.TrainNames = slices.Sorted(maps.Keys(names))

	for _, hold := range o.Holds {
		if hold.Active {
			p.Held = append(p.Held, hold)
		}
		for _, action := range hold.Actions {
			p.Recent = append(p.Recent, holdAction{action, hold.Name})
		}
	}
	slices.SortFunc(p.Recent, func(a, b holdAction) int { return b.At.Compare(a.At) })
	p.Recent = p.Recent[:min(len(p.Recent), recentActions)]
	return p
}

// reasonView is the jobs of one reason, with their most common errors.
type reasonView struct {
	admin.ReasonGroup
	// The addresses of their list, of all their errors, and of a preview of their requeue.
	Jobs, Grouping, Preview string
	Top                     []admin.Group
	More                    int
}

func reasonViews(t admin.Triage, f filter, limit int) []reasonView {
	views := make([]reasonView, len(t.Reasons))
	for i, reason := range t.Reasons {
		f.State, f.Reason = job.Dead, reason.Reason
		shown := min(limit, len(reason.Groups))
		views[i] = reasonView{
			ReasonGroup: reason, Jobs: f.On("jobs"), Grouping: f.On("groups"), Preview: link(f.On("preview"), "action", admin.Requeue),
			Top: reason.Groups[:shown], More: len(reason.Groups) - shown,
		}
	}
	return views
}

type groupsPage struct {
	Total   int
	Filter  filter
	Reasons []reasonView
}

// groups is the exact grouping. It reads an index entry for every dead job, so it never refreshes by itself.
func (c *console) groups(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	query.Del("state")
	f, err := filterOf(query)
	if err != nil {
		return err
	}
	v := view{Template: "groups", Title: "Dead jobs by cause", Section: "groups"}
	found, err := c.triages.get(r, f.On(""), func(ctx context.Context) (admin.Triage, error) { return c.Client.Triage(ctx, f.Filter) })
	if err != nil {
		return err
	}
	if found == nil {
		return c.loading(w, r, v)
	}
	v.Data, v.ReadAt = groupsPage{found.value.Total, f, reasonViews(found.value, f, allErrors)}, found.at
	return c.render(w, r, v)
}

// hold is the action that sets or lifts a hold, and returns to the overview as it was filtered.
func (c *console) hold(set func(context.Context, string) (bool, error), done string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		changed, err := set(r.Context(), r.FormValue("name"))
		c.overviews.forget()
		if err != nil {
			return err
		}
		notice := done
		if !changed {
			notice = "unchanged"
		}
		return c.goTo(w, r, link("", "since", r.FormValue("since"), "train", r.FormValue("train"), "done", notice))
	}
}
