package deck_test

import (
	"encoding/json"
	"mime/multipart"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
)

func TestRequeueNeedsTheInspectionConfirmed(t *testing.T) {
	s := startStack(t)
	s.finish("drill", `{"fail":"permanent","times":1}`, "a")
	v := s.visit()
	v.post(of("requeue", "a"), "generation=1").want(http.StatusConflict, "needs inspection")
	s.wantJob("a", job.Dead, 1)
	v.post(of("requeue", "a"), "generation=1&inspected=on").want(http.StatusOK, "The job was requeued")
	s.wantJob("a", job.Succeeded, 2)
}

func TestStalePageCannotActOnALaterDeath(t *testing.T) {
	s := startStack(t)
	s.finish("drill", diesFatal, "a")
	v := s.visit()
	v.post(of("requeue", "a"), "generation=1&inspected=on").want(http.StatusOK)
	s.wantJob("a", job.Dead, 2)
	for _, action := range []string{"requeue", "discard"} {
		v.post(of(action, "a"), "generation=1&inspected=on").want(http.StatusConflict, "died again")
		v.post(of(action, "a"), "inspected=on").want(http.StatusBadRequest, "generation")
	}
	s.wantJob("a", job.Dead, 2)
	v.post(of("discard", "a"), "generation=2").want(http.StatusOK, "discard by on-call")
	s.wantJob("a", job.Discarded, 2)
}

// editor returns the form of a job's page as a browser would send it, after an edit.
func editor(p page, from, to string) string {
	text := strings.Replace(p.first(`(?s)<textarea[^>]*>(.*)</textarea>`), from, to, 1)
	return url.Values{
		"generation": {p.first(`name="generation" value="([^"]*)"`)}, "original": {p.first(`name="original" value="([^"]*)"`)},
		"input": {strings.ReplaceAll(text, "\n", "\r\n")}, "inspected": {"on"},
	}.Encode()
}

func TestEditedInputReplacesTheOld(t *testing.T) {
	s := startStack(t)
	s.finish("drill", "{\"fail\":\"permanent\",\"echo\":[9007199254740993,\"\u202e\"]}", "a")
	v := s.visit()
	v.post(of("requeue", "a"), editor(v.get(of("job", "a")), "", "")).want(http.StatusOK)
	if actions := s.settled("a").Actions; actions[len(actions)-1].Note != "inspected" {
		t.Errorf("an input that was left alone counts as edited: %v", actions)
	}
	p := v.get(of("job", "a"))
	v.post(of("requeue", "a"), editor(p, `"permanent"`, "oops")).want(http.StatusBadRequest, "line 2", `"fail": oops`)
	v.post(of("requeue", "a"), editor(p, `"fail"`, `"train": "drill", "input"`)).want(http.StatusBadRequest, "a whole job message")
	v.post(of("requeue", "a"), editor(p, `"permanent"`, `""`)).want(http.StatusOK, "input edited")
	if output := string(s.settled("a").Output); !strings.Contains(output, "9007199254740993") {
		t.Errorf("the output is %s", output)
	}
}

func TestInputIsReplacedFromAFileAsEditorsSaveIt(t *testing.T) {
	s := startStack(t)
	v := s.visit()
	for id, file := range map[string]string{"utf-8": "\ufeff{}\r\n", "utf-16": "\xff\xfe{\x00}\x00"} {
		s.finish("drill", diesFatal, id)
		var body strings.Builder
		form := multipart.NewWriter(&body)
		testkit.Must(testkit.Must(form.CreateFormFile("file", "input.json")).Write([]byte(file)))
		form.Close()
		v.post(of("requeue", id)+"&generation=1&inspected=on", body.String(), "Content-Type", form.FormDataContentType()).want(http.StatusOK)
		s.wantJob(id, job.Succeeded, 2)
	}
}

func TestEditMustKeepOrDropTheCheckpoints(t *testing.T) {
	worker := filepath.Join(t.TempDir(), "worker")
	if output, err := exec.Command("go", "build", "-o", worker, "./testdata/worker").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s := startStackWith(t, map[string]string{"WorkerFunction": worker})
	v := s.visit()
	for choice, charge := range map[string]string{"keep": "charged-in-attempt-1", "drop": "charged-in-attempt-2"} {
		s.finish("orders.place", `{"sku":"withdrawn"}`, choice)
		p := v.get(of("job", choice)).want(http.StatusOK, "It has 1 checkpoint", "charged-in-attempt-1")
		v.get(p.first(`href="(download[^"]*checkpoint[^"]*)"`)).want(http.StatusOK, "charged-in-attempt-1")
		form := editor(p, "withdrawn", "A-1")
		v.post(of("requeue", choice), form).want(http.StatusConflict, "Keep or drop", `"sku": "A-1"`)
		v.post(of("requeue", choice), form+"&checkpoints="+choice).want(http.StatusOK)
		if output := string(s.settled(choice).Output); !strings.Contains(output, charge) {
			t.Errorf("after %s, the output is %s", choice, output)
		}
	}
}

func TestWaitingJobsAreCancelled(t *testing.T) {
	s := startStack(t)
	ids := numbered("later-", 3)
	for _, id := range ids {
		testkit.Must(s.Client.Submit(t.Context(), job.Message{Train: "drill", ID: id, Input: json.RawMessage("{}"), At: time.Now().Add(time.Hour)}))
	}
	v := s.visit()
	v.post(of("cancel", ids[0]), "").want(http.StatusOK, "cancel by on-call")
	v.await(v.post(runOf(v.await(v.post("preview?train=drill", "action=cancel&all=on"), "Cancel 2 jobs")), "step=0"), "2 cancelled")
	for _, id := range ids {
		if j := s.settled(id); j.Reason != job.Cancelled {
			t.Errorf("%s ended as %s %s", id, j.State, j.Reason)
		}
	}
	v.post(of("cancel", "unsent"), "").want(http.StatusOK, "has not arrived")
}

func TestPauseOfAMistypedTrainIsWarnedOf(t *testing.T) {
	s := startStack(t)
	s.finish("drill", `{}`, "a")
	v := s.visit()
	if p := v.post("pause", "name=drill").want(http.StatusOK, "Paused"); strings.Contains(p.text(), "Check the name") {
		t.Error("a train with a recent job is doubted")
	}
	v.post("pause", "name=dril").want(http.StatusOK, "Check the name", "Recent trains: drill.")
}
