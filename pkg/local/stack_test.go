package local_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/local"
)

// project writes a copy of the fixture's template, with each old text replaced by a new one, into a path with spaces.
func project(t *testing.T, replacements ...string) string {
	path := filepath.Join(t.TempDir(), "my project", "template.yaml")
	writeFile(t, path, strings.NewReplacer(replacements...).Replace(string(testkit.Must(os.ReadFile(fixture)))))
	return path
}

func TestStartNamesWhatIsWrong(t *testing.T) {
	withoutRights := project(t, "Outputs:", `  Mapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties: {FunctionName: !Ref Probe, EventSourceArn: !GetAtt Work.Arn}
Outputs:`, "Type: SQS", "Type: Api", "SQSPollerPolicy", "SQSSendMessagePolicy")
	for want, opts := range map[string]local.Options{
		"no such file":                         {Template: "testdata/missing.yaml"},
		`the template has no "Nonsense"`:       with("Nonsense", "1"),
		"600 s, is less than the timeout":      with("Timeout", "601"),
		"do not allow sqs:ReceiveMessage":      {Template: withoutRights},
		"creating Work: InvalidAttributeValue": {Template: project(t, "VisibilityTimeout: 600", "VisibilityTimeout: 50000")},
		"given for Nobody":                     {Binaries: map[string]string{"Nobody": binaries["Probe"]}},
		"the binary for Probe":                 {Binaries: map[string]string{"Probe": "testdata/missing"}},
		"not an HTTP URL":                      {StepFunctions: "localhost"},
		`cannot listen on ":0"`:                {Addr: ":0"},
		`cannot listen on "0.0.0.0:0"`:         {Addr: "0.0.0.0:0"},
	} {
		if opts.Template == "" {
			opts.Template = fixture
		}
		stack, err := local.Start(t.Context(), opts)
		if err == nil {
			stack.Close()
		}
		testkit.Mentions(t, fmt.Sprint(err), want)
	}
}

func TestRebuildReplacesProcessesOnlyWhenItSucceeds(t *testing.T) {
	template := project(t)
	recipe := func(line string) {
		writeFile(t, filepath.Join(filepath.Dir(template), "Makefile"), "build-Probe:\n\t"+line+"\n")
	}
	// The recipe overwrites its last output in place, which must not disturb a running process.
	version := func(name string) {
		recipe(fmt.Sprintf(`printf '#!/bin/sh\nVERSION=%s exec "%s"\n' > "$(ARTIFACTS_DIR)/bootstrap"; chmod +x "$(ARTIFACTS_DIR)/bootstrap"`, name, binaries["Probe"]))
	}
	version("one")
	r := start(t, local.Options{Template: template})
	running := func() string { return strings.Join(ask[[]string](r, order{Do: "env"}), " ") }
	old := ask[int](r, order{})

	recipe("echo 'main.go:3:1: syntax error' >&2; exit 1")
	testkit.Mentions(t, fmt.Sprint(r.Rebuild(t.Context())), "building Probe", "main.go:3:1: syntax error")
	testkit.Equal(t, "the process after a failed build", ask[int](r, order{}), old)

	wait, open := gate(t)
	var call sync.WaitGroup
	call.Go(func() { testkit.Equal(t, "the process that finishes", ask[int](r, wait), old) })
	r.awaitLog("waiting", 1)
	version("two")
	testkit.Equal(t, "Rebuild", r.Rebuild(t.Context()), nil)
	testkit.Mentions(t, running(), "VERSION=two")
	open()
	call.Wait()
	testkit.Mentions(t, running(), "VERSION=two")
	testkit.Eventually(t, "the old process is gone", func() bool { return !isAlive(old) })
}

func TestSeveralStacksStartFromOneDirectoryAtOnce(t *testing.T) {
	var starts sync.WaitGroup
	for range 3 {
		starts.Go(func() { ask[int](start(t, local.Options{Template: fixture}), order{}) })
	}
	starts.Wait()
}

func TestCloseLeavesNothingBehind(t *testing.T) {
	wait, _ := gate(t)
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	r := start(t, with("Ticking", "ENABLED"))
	child := ask[int](r, order{Do: "spawn"})
	r.send("Work", string(wait.json()), nil)
	r.awaitLog("waiting", 1)
	ask[int](r, order{})
	processes := r.Processes()

	testkit.Equal(t, "Close", r.Close(), nil)
	for _, p := range processes {
		testkit.Equal(t, "a process lives", isAlive(p.PID), false)
	}
	testkit.Eventually(t, "the function's child is gone", func() bool { return !isAlive(child) })
	testkit.Equal(t, "temporary files", len(testkit.Must(os.ReadDir(scratch))), 0)
	testkit.Mentions(t, fmt.Sprint(r.Rebuild(t.Context())), "closed")
}

const doomedParentVariable = "SHUNT_TEST_DOOMED_PARENT"

func TestNoProcessSurvivesAKilledParent(t *testing.T) {
	if os.Getenv(doomedParentVariable) != "" {
		r := start(t, local.Options{})
		function, child := ask[int](r, order{}), ask[int](r, order{Do: "spawn"})
		// Busy, it does not notice that the Runtime API has gone.
		wait, _ := gate(t)
		r.send("Work", string(wait.json()), nil)
		r.awaitLog("waiting", 1)
		fmt.Println(function, child)
		testkit.Must(io.ReadAll(os.Stdin))
		return
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), doomedParentVariable+"="+binaries["Probe"], "TMPDIR="+t.TempDir())
	testkit.Must(parent.StdinPipe())
	output := bufio.NewReader(testkit.Must(parent.StdoutPipe()))
	testkit.Equal(t, "Start", parent.Start(), nil)
	var function, child int
	testkit.Must(fmt.Fscan(output, &function, &child))
	testkit.Equal(t, "both live at first", isAlive(function) && isAlive(child), true)

	testkit.Equal(t, "Kill", parent.Process.Kill(), nil)
	testkit.Mentions(t, fmt.Sprint(parent.Wait()), "killed")
	testkit.Eventually(t, "both are gone", func() bool { return !isAlive(function) && !isAlive(child) })
}

func TestTheProjectsOwnTemplateStarts(t *testing.T) {
	standIns := map[string]string{}
	for _, id := range []string{"WorkerFunction", "InvokerFunction", "DeadLetterFunction", "ReaperFunction"} {
		standIns[id] = binaries["Probe"]
	}
	r := start(t, local.Options{Template: "../../template.yaml", Binaries: standIns})
	env := r.Environment("InvokerFunction")
	testkit.Equal(t, "timings", env["SHUNT_TIMINGS"], "short")
	testkit.Equal(t, "worker", env["SHUNT_WORKER"], r.Outputs["WorkerFunction"])
	r.send("QueueUrl", "a", nil)
	r.awaitRecords(1)
}
