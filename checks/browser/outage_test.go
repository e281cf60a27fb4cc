package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/shunt/shunt/cmd/shunt/internal/deck"
	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
)

// Every step is taken with the keyboard, and every page on the way is audited.
func TestOperatorGoesFromAnOutageToRecovery(t *testing.T) {
	s := startStack(t)
	b := s.open()
	b.sees("No dead jobs")
	b.audit("the empty overview")

	s.submit("orders.place", `{"sku":"A-1","quantity":5000}`, "orders/../too many")
	s.expect(job.Dead, "orders/../too many")

	// The drills outlast their three attempts. The orders open their circuit, and fail each probe until they are cancelled.
	outage, orders := numbered("invoice-", 12), numbered("order-", 12)
	s.submit("drill", `{"fail":"transient","times":3,"message":"dial tcp 10.0.0.7:5432: connection refused"}`, outage...)
	s.submit("orders.place", `{"sku":"A-1","ledger":{"status":503}}`, orders...)
	s.expect(job.Dead, outage...)
	b.sees("12 dead")
	b.sees("Circuit opened")
	b.activate("#failures summary")
	b.audit("the overview")

	b.press("gc")
	b.sees("Exactly 13 dead jobs")
	b.audit("the causes")
	b.press("j" + kb.Enter)
	b.sees("12 jobs, newest first")
	b.press("jxjx")
	b.sees("2 selected")
	b.audit("the list")

	b.visit("jobs?state=Dead")
	b.sees("13 jobs, newest first")
	b.tabTo("#all")
	b.press(" ")
	b.activate("button[value=requeue]")
	b.sees("Requeue 12 jobs")
	b.sees("Left out: 1 job")
	b.audit("the preview")
	b.activate("#try")
	b.sees("5 Succeeded")
	b.audit("the trial")
	b.tabTo("[name=rate]")
	b.press("0.01")
	b.activate("#apply")
	b.sees("6 to go")
	b.audit("the progress")
	b.activate("#stop button")
	b.sees("Preview again")
	b.activate("#again button")
	b.sees("Requeue 6 jobs")
	b.activate("#apply")
	b.sees("6 requeued")
	s.expect(job.Succeeded, outage...)

	b.visit("jobs?state=Waiting&train=orders.place")
	b.sees("Select all that match")
	b.audit("the waiting jobs")
	for _, id := range orders {
		testkit.Must(s.Client.Cancel(t.Context(), id))
	}
	s.expect(job.Dead, orders...)
	b.press("go")
	b.sees("Circuits and pauses")
	b.press("r")
	b.sees("Cancelled 12 dead")
	b.activate("form[action^=close] button")
	b.sees("No circuit is open")
	b.visit("jobs?reason=Cancelled")
	b.sees("12 jobs, newest first")
	b.tabTo("#page")
	b.press(" ")
	b.activate("button[value=discard]")
	b.sees("Discard 12 jobs")
	b.audit("the preview of a discard")
	b.activate("#apply")
	b.sees("12 discarded")

	b.slash()
	b.press("orders/../too many" + kb.Enter)
	b.sees("the quantity must be")
	b.activate("#edit summary")
	b.tabTo("textarea")
	b.script(`document.activeElement.select()`)
	b.press(`{"sku": "A-1"`)
	b.tabTo("[name=inspected]")
	b.press(" ")
	b.activate("#requeue button")
	b.sees("unexpected end of JSON input")
	b.audit("a dead job")
	b.tabTo("textarea")
	b.press(kb.End + "}")
	b.activate("#requeue button")
	b.sees("chargeId")
	b.audit("a job that succeeded")

	b.press("go")
	b.sees("No dead jobs")
}

func TestOtherStatesAreAccessible(t *testing.T) {
	s := startStack(t)
	b := s.open()
	long := strings.Repeat("W", 250)
	s.submit("drill", `{"fail":"panic","times":1,"message":"`+long+`<img src=x>"}`, long+long)
	s.submit(long, `{}`, "lost")
	s.expect(job.Dead, "lost")
	s.expect(job.Succeeded, long+long)
	testkit.Must(s.Client.Pause(t.Context(), long))
	for page, text := range map[string]string{
		"job?id=" + long + long: "Stack", "job?id=lost": "FatalError", "jobs": "2 jobs", "?since=7d": "Paused",
		"jobs?train=none": "No jobs match", "job?id=none": "No such job", "jobs?state=Asleep": "cannot be used",
		"../": "Open the Deck from its link",
	} {
		b.visit(page)
		b.sees(text)
		b.check(`!document.querySelector("main img")`)
		b.audit(page[:min(len(page), 20)])
	}

	b.visit("")
	b.press("?")
	b.sees("Next and previous row")
	b.audit("the shortcuts")
}

func TestStackIsNamedInFullOnAPhone(t *testing.T) {
	s := startStack(t)
	s.deck.Close()
	s.deck = testkit.Must(deck.Start(deck.Config{Client: s.Client, Stack: "payments-prod", ReadOnly: true}))
	b := s.open()
	b.sees("No dead jobs")
	b.audit("the read-only overview")
	b.look("light", phone)
	b.check(`(e => e.scrollWidth <= e.clientWidth && e.clientHeight < 30)(document.querySelector(".stack"))`)
}

func TestThemeFollowsTheSystemUntilOneIsChosen(t *testing.T) {
	b := startStack(t).open()
	const isDark = `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 50`
	b.check("!(" + isDark + ")")
	b.look("dark", desktop)
	b.check(isDark)
	b.activate("#theme")
	b.visit("jobs")
	b.check("!(" + isDark + ")")
}
