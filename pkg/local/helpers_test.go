package local_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/local"
)

const fixture = "testdata/project/template.yaml"

var binaries map[string]string

func TestMain(m *testing.M) {
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	if program := os.Getenv(doomedParentVariable); program != "" {
		binaries = map[string]string{"Probe": program}
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "shunt test ")
	if err != nil {
		log.Fatal(err)
	}
	if binaries, err = local.Build(context.Background(), fixture, dir); err != nil {
		log.Fatal(err)
	}
	m.Run()
	os.RemoveAll(dir)
}

// rig is a stack of the fixture project, with clients that never retry.
type rig struct {
	*local.Stack
	t        testing.TB
	config   aws.Config
	lambda   *lambda.Client
	sqs      *sqs.Client
	dynamodb *dynamodb.Client

	mu    sync.Mutex
	lines []string
}

func start(t testing.TB, opts local.Options) *rig {
	t.Helper()
	r := &rig{t: t}
	if opts.Template == "" {
		opts.Template, opts.Binaries = fixture, binaries
	}
	opts.OnLog = func(line local.LogLine) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.lines = append(r.lines, line.Text)
	}
	r.Stack = testkit.Must(local.Start(t.Context(), opts))
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	r.config = r.AWS()
	r.config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	r.lambda, r.sqs, r.dynamodb = lambda.NewFromConfig(r.config), sqs.NewFromConfig(r.config), dynamodb.NewFromConfig(r.config)
	return r
}

func with(parameter, value string) local.Options {
	return local.Options{Parameters: map[string]string{parameter: value}}
}

func errorOf[T any](_ T, err error) error { return err }

func (r *rig) output(name string) *string { return aws.String(r.Outputs[name]) }

// order tells the fixture's function what to do.
type order struct {
	Do, Text, Path, Target string
	Size                   int
	Body                   any
}

func (o order) json() []byte { return testkit.Must(json.Marshal(o)) }

func (r *rig) try(ctx context.Context, o order) (*lambda.InvokeOutput, error) {
	return r.lambda.Invoke(ctx, &lambda.InvokeInput{FunctionName: r.output("Probe"), Payload: o.json()})
}

// ask invokes the function, which must succeed.
func ask[T any](r *rig, o order) (answer T) {
	r.t.Helper()
	reply := testkit.Must(r.try(r.t.Context(), o))
	if reply.FunctionError != nil || json.Unmarshal(reply.Payload, &answer) != nil {
		r.t.Errorf("%q answered %.300s", o.Do, reply.Payload)
	}
	return answer
}

// logged returns the rest of each line that begins with prefix.
func (r *rig) logged(prefix string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var found []string
	for _, line := range r.lines {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			found = append(found, rest)
		}
	}
	return found
}

func (r *rig) awaitLog(prefix string, count int) []string {
	r.t.Helper()
	testkit.Eventually(r.t, "the log has "+prefix, func() bool { return len(r.logged(prefix)) >= count })
	return r.logged(prefix)
}

// gate returns an order that holds an invocation until open is called.
func gate(t *testing.T) (wait order, open func()) {
	path := filepath.Join(t.TempDir(), "open")
	return order{Do: "wait", Path: path}, func() { writeFile(t, path, "") }
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// isAlive does not count a zombie, which a container's first process may never reap.
func isAlive(pid int) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	if errors.Is(err, exec.ErrNotFound) {
		panic(err)
	}
	return err == nil && !strings.Contains(string(state), "Z")
}

// codeOf is the AWS error code of err, and empty for nil.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	} else if err != nil {
		return err.Error()
	}
	return ""
}

func wantType[E error](t *testing.T, err error) {
	t.Helper()
	if typed, ok := errors.AsType[E](err); !ok {
		t.Errorf("got %v, want a %T", err, typed)
	}
}
