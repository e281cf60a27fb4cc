package deck_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
)

func TestEmptyStackSaysSo(t *testing.T) {
	v := startStack(t).visit()
	v.get("./").want(http.StatusOK, "payments-prod", "No dead jobs", "No attempt failed", "No circuit is open")
	v.get("jobs").want(http.StatusOK, "No jobs yet")
	v.get("jobs?train=rare").want(http.StatusOK, "No jobs match")
	v.get("groups").want(http.StatusOK, "No dead jobs")
	v.get(of("job", "nobody")).want(http.StatusNotFound, "No such job", "nobody")
	v.get("a/b/c").want(http.StatusNotFound, "No such page")
}

func TestBadAddressNamesTheCause(t *testing.T) {
	v := startStack(t).visit()
	for address, cause := range map[string]string{
		"./?since=soon": `window "soon"`, "./?since=-1h": `window "-1h"`, "groups?since=999999999d": "length of time",
		"jobs?state=Asleep": `state "Asleep"`, "jobs?after=x": "cursor", "job": `"id" is empty`,
	} {
		v.get(address).want(http.StatusBadRequest, cause)
	}
}

func TestOverviewLeadsFromAnErrorToItsJobs(t *testing.T) {
	s := startStack(t)
	for i := range 3 {
		s.finish("drill", fmt.Sprintf(`{"fail":"permanent","message":"no account %d"}`, i), fmt.Sprint("account-", i))
	}
	s.finish("orders.place", `{"sku":"A-1","ledger":{"status":400}}`, "declined")
	v := s.visit()
	for _, address := range []string{"./", "groups"} {
		p := v.get(address).want(http.StatusOK, "4 dead", job.FatalError.Meaning(), job.FatalError.Advice(), "ledger: 400")
		want := []string{"account-2", "account-1", "account-0"}
		if got := v.get(p.first(rowLink)).all(rowTick); !slices.Equal(got, want) {
			t.Errorf("the top error of %s leads to %v, want %v", address, got, want)
		}
	}
	v.get("./").want(http.StatusOK, "Permanent 4", "FatalError 4")
	v.get("./?train=orders.place&since=7d").want(http.StatusOK, "Permanent 1", "1 dead")
}

func TestOverviewIsReadOnceUntilSomethingIsDone(t *testing.T) {
	s := startStack(t)
	v := s.visit()
	v.get("./", "Deck-Refresh", "now")
	before := s.Queries.Load()
	v.get("./?since=1h")
	v.get("./", "Deck-Refresh", "due")
	if n := s.Queries.Load() - before; n != 0 {
		t.Errorf("two more views made %d queries", n)
	}
	p := v.post("pause?since=1h", "name=a%2Fb").want(http.StatusOK, "The train is paused", "on-call: pause a/b")
	resume := p.first(`action="(resume[^"]*)"`)
	v.post(resume, "").want(http.StatusOK, "The train is resumed", "no train is paused")
	v.post(resume, "").want(http.StatusOK, "Nothing changed")
}

func TestUnreachableStackIsAnErrorThatPasses(t *testing.T) {
	s := startStack(t)
	v := s.visit()
	s.Down.Store(true)
	for _, address := range []string{"./?since=6h", "jobs", "groups", of("job", "a")} {
		v.get(address).want(http.StatusBadGateway, "The stack did not answer", "the token has expired")
	}
	v.post(of("cancel", "a"), "").want(http.StatusBadGateway, "may have taken effect")
	s.Down.Store(false)
	v.get("./?since=6h").want(http.StatusOK)
}

func TestListPagesWithItsFilter(t *testing.T) {
	s := startStack(t)
	want := numbered("dead-", 53)
	s.finish("drill", `{}`, "fine")
	s.finish("drill", diesFatal, want...)
	v := s.visit()
	first := v.get("jobs?state=Dead")
	second := v.get(first.first(`rel="next" href="([^"]*)"`)).want(http.StatusOK, "3 jobs on this page")
	got := append(first.all(rowTick), second.all(rowTick)...)
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the pages hold %v", got)
	}
}

func TestJobsTextStaysText(t *testing.T) {
	s := startStack(t)
	const markup = `</textarea></title><img src=x onerror=alert(1)>"'`
	text := string(testkit.Must(json.Marshal(markup + "\u202eelbisrever")))
	ids := []string{markup, "..", "a/../b//c.json", "a b+c&id=d#e%2F?", " line\r\nend\n", "nul\x00", "\u202eabc", "日本語", strings.Repeat("x", 512)}
	s.finish("drill", `{"fail":"permanent","message":`+text+`,"echo":`+text+`}`, ids...)
	v := s.visit()

	list := v.get("jobs")
	pages := []page{list, v.get("./"), v.get("groups"), v.get(of("job", markup+"?")), v.post("pause", "name=%3Cimg+src=x%E2%80%AE")}
	for _, link := range list.all(rowLink) {
		pages = append(pages, v.get(link).want(http.StatusOK, markup+`\u202eelbisrever`))
	}
	preview := v.await(v.post("preview", "action=discard&"+ticking(list.all(rowTick)...)), "Discard 9 jobs")
	for _, p := range append(pages, preview) {
		if strings.Contains(p.body, "<img src=x") || strings.ContainsAny(p.body, "\u202e\x00") {
			t.Errorf("%s lets a job's text act", p.url)
		}
	}
	v.await(v.post(runOf(preview), "step=0"), "9 discarded")
	for _, id := range ids {
		s.wantJob(id, job.Discarded, 1)
	}
}

func TestNumbersAreNotRounded(t *testing.T) {
	s := startStack(t)
	s.finish("drill", `{"fail":"permanent","times":1,"echo":[9007199254740993,0.123456789012345678901234567890]}`, "a")
	v := s.visit()
	v.post(of("requeue", "a"), "generation=1&inspected=on").want(http.StatusOK)
	s.wantJob("a", job.Succeeded, 2)
	if text := v.get(of("job", "a")).text(); strings.Count(text, "[ 9007199254740993, 0.123456789012345678901234567890 ]") != 2 {
		t.Errorf("the input and the output do not both hold the numbers:\n%s", text)
	}
}

func TestHugePayloadIsCutInThePageAndWholeInTheDownload(t *testing.T) {
	s := startStack(t)
	v := s.visit()
	for id, echo := range map[string]string{
		"long": `"` + strings.Repeat("é", 1<<20) + `"`,
		"many": "[" + strings.Repeat("1,", 200_000) + "1]",
		"deep": strings.Repeat("[", 900) + strings.Repeat("]", 900),
	} {
		input := `{"fail":"permanent","echo":` + echo + `}`
		s.finish("drill", input, id)
		p := v.get(of("job", id)).want(http.StatusOK, "Only the start is shown", "too large to edit here")
		if len(p.body) > 300<<10 {
			t.Errorf("the page of %s has %d bytes", id, len(p.body))
		}
		download := v.get(p.first(`href="(download[^"]*)"`))
		if download.body != input || !strings.HasPrefix(download.header.Get("Content-Disposition"), "attachment") {
			t.Errorf("the download of %s has %d bytes of %d", id, len(download.body), len(input))
		}
	}
}

func TestTimelineHoldsEveryGeneration(t *testing.T) {
	s := startStack(t)
	s.finish("orders.place", `{"sku":"A-1","quantity":5000}`, "order")
	s.finish("drill", `{"fail":"panic","times":1}`, "panic")
	v := s.visit()
	v.post(of("requeue", "order"), "generation=1&inspected=on")
	attempts := s.settled("order").Attempts
	p := v.get(of("job", "order")).want(http.StatusOK, "Attempt 1 failed Permanent at prepare", "Generation 1", "Generation 2",
		"quote Permanent the quantity must be", "requeue by on-call", attempts[0].RequestID, attempts[1].RequestID)
	v.get(of("job", " panic\n")).want(http.StatusOK, "Stack", "drill.go", "Attempt 2 Succeeded")

	// The version also changes each minute, which can spoil one of two tries.
	unchanged := func() bool {
		return v.get(p.url.String(), "If-None-Match", v.get(p.url.String()).header.Get("ETag")).status == http.StatusNotModified
	}
	if !slices.Contains([]bool{unchanged(), unchanged()}, true) {
		t.Error("a job that has not changed is read again")
	}
	v.post(of("discard", "order"), "generation=2")
	v.get(p.url.String(), "If-None-Match", p.header.Get("ETag")).want(http.StatusOK, "Discarded")
}

func TestNamesAndGroupKeysAreThoseOfTheCommandLine(t *testing.T) {
	s := startStack(t)
	s.finish("drill", diesFatal, "a")
	v := s.visit()
	v.get("jobs?state=dead&reason=FATALERROR&class=permanent").want(http.StatusOK, "1 job")
	p := v.get("groups")
	p.want(http.StatusOK, p.first(`id="group-(\w+)"`))
}
