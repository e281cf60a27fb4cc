package deck_test

import (
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
)

func ticking(values ...string) string { return url.Values{"job": values}.Encode() }

func runOf(preview page) string { return "run?" + preview.url.RawQuery }

func TestWhatRunsIsWhatWasPreviewedOnce(t *testing.T) {
	s := startStack(t)
	const diesAlways = `{"fail":"throttled","retryAfterSeconds":1000000}`
	s.finish("drill", diesAlways, "a", "b", "changed")
	s.finish("drill", diesFatal, "fatal")
	v := s.visit()
	preview := v.await(v.post("preview?state=Dead", "action=requeue&all=on"), "Requeue 3 jobs")
	preview.want(http.StatusOK, "Left out: 1 job", "FatalError: 1", "Throttled3", "drill3")

	s.finish("drill", diesAlways, "later")
	testkit.Must(s.Client.Requeue(t.Context(), "changed", admin.RequeueOptions{}))
	s.settled("changed")
	var clicks sync.WaitGroup
	for range 4 {
		clicks.Go(func() { v.post(runOf(preview), "step=0") })
	}
	clicks.Wait()
	v.await(preview, "1 skipped").want(http.StatusOK, "2 requeued")
	s.settled("a")
	v.post(runOf(preview), "step=1")
	for id, generation := range map[string]int{"a": 2, "b": 2, "changed": 2, "later": 1, "fatal": 1} {
		s.wantJob(id, job.Dead, generation)
	}
}

func TestAFewAreTriedBeforeTheRest(t *testing.T) {
	s := startStack(t)
	ids := numbered("job-", 7)
	s.finish("drill", diesOnce, ids...)
	v := s.visit()
	preview := v.await(v.post("preview", "action=requeue&all=on"), "Requeue 7 jobs")
	for form, cause := range map[string]string{"try=&sample=0": "sample", "try=&sample=": "sample", "rate=0": "rate", "rate=NaN": "rate"} {
		v.post(runOf(preview), "step=0&"+form).want(http.StatusBadRequest, cause)
	}
	v.post(runOf(preview), "step=0&try=&sample=2")
	v.await(preview, "Requeue 5 jobs").want(http.StatusOK, "2 Succeeded")
	v.post(runOf(preview), "step=0&try=&sample=2").want(http.StatusOK, "Requeue 5 jobs")
	if dead := v.get("jobs?state=Dead").all(rowTick); len(dead) != 5 {
		t.Errorf("after a trial of 2, the dead jobs are %v", dead)
	}
	v.await(v.post(runOf(preview), "step=1&rate=100"), "5 requeued")
	for _, id := range ids {
		s.wantJob(id, job.Succeeded, 2)
	}
}

func TestTrialTakesTheJobsShownAndWarnsOfAFailure(t *testing.T) {
	s := startStack(t)
	s.finish("drill", `{"fail":"throttled","retryAfterSeconds":1000000,"message":"still down"}`, numbered("job-", 8)...)
	v := s.visit()
	preview := v.await(v.post("preview", "action=requeue&all=on"), "A trial of 5 takes these")
	v.post(runOf(preview), "step=0&try=&sample=5")
	tried := v.await(preview, "Requeue 3 jobs").want(http.StatusOK, "5 failed again. See why", "still down")
	if shown, taken := preview.all(rowLink), tried.all(rowLink); !slices.Equal(shown, taken) {
		t.Errorf("the preview showed %v, and the trial took %v", shown, taken)
	}
	if praise := tried.all(`(primary|is-Succeeded)`); len(praise) > 0 {
		t.Errorf("the page has %v", praise)
	}
}

func TestPacedRunIsStoppedAndRepeated(t *testing.T) {
	s := startStack(t)
	s.finish("drill", diesOnce, numbered("job-", 4)...)
	v := s.visit()
	preview := v.await(v.post("preview?train=drill", "action=requeue&all=on"), "Requeue 4 jobs")
	v.await(v.post(runOf(preview), "step=0&rate=0.01"), "1 requeued").want(http.StatusOK, "3 to go")
	v.get("jobs").want(http.StatusOK, "A bulk requeue is running: 1 of 4")
	stopped := v.await(v.post("stop?"+preview.url.RawQuery, ""), "Preview again").want(http.StatusOK, "Stopped", "3 not reached")
	v.await(v.post(stopped.first(`action="(preview[^"]*)"`), "all="), "Requeue 3 jobs")
}

func TestSelectionIsOnlyWhatWasTicked(t *testing.T) {
	s := startStack(t)
	s.finish("drill", `{"fail":"permanent","times":1}`, "ticked", "other")
	s.finish("drill", `{}`, "fine")
	v := s.visit()
	v.post("preview", "action=discard").want(http.StatusBadRequest, "tick some jobs")
	form := "action=requeue&" + ticking("ticked", "fine")
	v.await(v.post("preview", form), "Nothing to requeue").want(http.StatusOK, "Left out: 1 job", "the job is Succeeded")
	v.await(v.post(runOf(v.await(v.post("preview", form+"&inspected=on"), "Requeue 1 job")), "step=0"), "1 requeued")
	s.wantJob("ticked", job.Succeeded, 2)
	s.wantJob("other", job.Dead, 1)
}

func TestOldPreviewsAreForgotten(t *testing.T) {
	s := startStack(t)
	s.finish("drill", diesFatal, "a")
	v := s.visit()
	var previews []page
	for range 17 {
		previews = append(previews, v.await(v.post("preview", "action=discard&job=a"), "Discard 1 job"))
	}
	v.post(runOf(previews[0]), "step=0").want(http.StatusGone, "expired")
	v.get(previews[1].url.String()).want(http.StatusOK)
	s.wantJob("a", job.Dead, 1)
}
