package checks

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
)

// makeInNewProject runs the Makefile away from Shunt's own files. sam and shunt only print how they were called.
func makeInNewProject(t *testing.T, devIsRunning bool, args ...string) (string, error) {
	t.Helper()
	project := filepath.Dir(writeFile(t, "Makefile", testkit.Must(os.ReadFile("../Makefile"))))
	script := []byte("#!/bin/sh\necho \"${0##*/} $* as $AWS_ACCESS_KEY_ID $AWS_SECRET_ACCESS_KEY $AWS_SESSION_TOKEN $AWS_PROFILE\"\n")
	path := filepath.Dir(writeFile(t, "sam", script)) + ":" + filepath.Dir(writeFile(t, "shunt", script)) + ":" + os.Getenv("PATH")
	err := os.CopyFS(filepath.Join(project, "events"), os.DirFS("../events"))
	if err == nil && devIsRunning {
		err = os.CopyFS(filepath.Join(project, ".shunt"), os.DirFS(filepath.Dir(writeFile(t, "sam-env.json", []byte("{}")))))
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "make", append([]string{"-s", "-C", project}, args...)...)
	cmd.Env = append(testkit.Confined(t, nowhere), "PATH="+path, "AWS_SESSION_TOKEN=dummy", "AWS_PROFILE=dummy")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestMakeTargetsOfANewProject(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"":                   "make sam-local",
		"smoke":              "shunt smoke as",
		"smoke ARGS=--local": "shunt smoke --local as",
	} {
		if out, err := makeInNewProject(t, false, strings.Fields(args)...); err != nil || !strings.Contains(out, want) {
			t.Errorf("make %s: %v, and no %q in\n%s", args, err, want, out)
		}
	}
}

func TestSAMLocalGetsTheLocalStackAndNoCredentials(t *testing.T) {
	t.Parallel()
	for id := range testkit.Must(binaries()) {
		out, err := makeInNewProject(t, true, "sam-local", "FUNCTION="+id)
		built, invoked, _ := strings.Cut(out, "sam local invoke "+id+" --event events/")
		switch {
		case err != nil || !strings.HasPrefix(built, "sam build") || !strings.Contains(invoked, "--env-vars .shunt/sam-env.json"):
			t.Errorf("%s is not built and then invoked: %v\n%s", id, err, out)
		case !strings.Contains(invoked, "as "+accessKey(id)+" local") || strings.Contains(invoked, "dummy"):
			t.Errorf("%s gets the developer's credentials: %s", id, invoked)
		case strings.Contains(invoked, "host-gateway") != (runtime.GOOS == "linux"):
			t.Errorf("%s has the wrong flags for %s: %s", id, runtime.GOOS, invoked)
		}
	}
}

func TestSAMLocalSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	if out, err := makeInNewProject(t, false, "sam-local"); err == nil || !strings.Contains(out, "start 'shunt dev'") {
		t.Errorf("with no local stack: %v\n%s", err, out)
	}
	if out, err := makeInNewProject(t, true, "sam-local", "FUNCTION=Other"); err == nil || !strings.Contains(out, "set EVENT") {
		t.Errorf("with no event: %v\n%s", err, out)
	}
}
