package checks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/local"
)

const (
	template = "../template.yaml"
	// nowhere is the endpoint of a tool that should call nothing.
	nowhere = "http://127.0.0.1:9"
)

// scratch holds what the tests share, and lasts as long as they do.
var scratch string

func TestMain(m *testing.M) {
	scratch = testkit.Must(os.MkdirTemp("", "shunt-checks-"))
	defer os.RemoveAll(scratch)
	m.Run()
}

// binaries are the template's functions, built for this machine.
var binaries = sync.OnceValues(func() (map[string]string, error) {
	return local.Build(context.Background(), template, scratch)
})

// run returns a command's standard output. With a nil env, it inherits the test's.
func run(t *testing.T, env []string, name string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env, cmd.Stderr = env, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return stdout
}

// stack is a local stack, with an operator's client and what its functions have printed.
type stack struct {
	*local.Stack
	admin *admin.Client
	log   *testkit.Transcript
}

// startStack runs Shunt's own template, unless options name another.
func startStack(t *testing.T, options local.Options) stack {
	t.Helper()
	if options.Template == "" {
		options.Template, options.Binaries = template, testkit.Must(binaries())
	}
	s := stack{log: testkit.NewTranscript(t, "the stack's log")}
	options.OnLog = func(line local.LogLine) { fmt.Fprintln(s.log, line.Text) }
	var err error
	if s.Stack, err = local.Start(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	s.admin = testkit.Must(admin.New(admin.Config{Stack: testkit.Must(admin.StackOf(s.Outputs)), AWS: s.AWS()}))
	return s
}

// await returns a job once it is in the given state. One that finishes in another fails the test.
func (s stack) await(t *testing.T, id string, state job.State) (j job.Job) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprintf("job %s is %s", id, state), func() bool {
		var err error
		if j, err = s.admin.Get(t.Context(), id); err != nil && !errors.Is(err, admin.ErrNotFound) {
			t.Fatal(err)
		}
		return j.State == state || j.State.Finished()
	})
	if j.State != state {
		t.Fatalf("job %s is %s %s (%s), want %s", id, j.State, j.Reason, j.Message, state)
	}
	return j
}

func decode[T any](t *testing.T, doc []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(doc, &value); err != nil {
		t.Fatalf("%v in %s", err, doc)
	}
	return value
}

func writeFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// codeBlocks returns a page's fenced blocks in one language, of which there must be some.
func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	fenced := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```$")
	for _, match := range fenced.FindAllSubmatch(testkit.Must(os.ReadFile(filepath.Join("../docs", page))), -1) {
		blocks = append(blocks, string(match[1]))
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return blocks
}
