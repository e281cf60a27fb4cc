package local

import (
	"cmp"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"

	"github.com/shunt/shunt/pkg/local/internal/template"
)

// ErrParameter is wrapped by the error of Start for a parameter that is unknown, missing or not allowed.
var ErrParameter = template.ErrParameter

// Options configure a stack. The zero value runs the template.yaml of the current directory.
type Options struct {
	// Template is the path of the SAM template, whose directory is the project's. The default is "template.yaml".
	Template string

	// Parameters override the template's Metadata.Shunt.LocalParameters, which override its defaults.
	Parameters map[string]string

	// Env is extra environment for every function. It overrides the template's variables,
	// but not the endpoint or the credentials.
	Env map[string]string

	// Addr is where the endpoint listens: on loopback, or on one named address of this machine.
	// The endpoint checks no signature, so a wildcard is refused. The default is "127.0.0.1:0".
	Addr string

	// Binaries maps a function's logical id to a program that is already built. By default, Start builds each.
	Binaries map[string]string

	// OnLog gets each line of the functions' output, and the stack's notes on them: timeouts, exits and
	// refused calls. It is called once at a time, and not after Close returns. By default lines are dropped.
	OnLog func(LogLine)

	// Intercept wraps each call to the endpoint, to count calls or inject faults. The handler serves the
	// call, and may be called any number of times. The pollers' own calls do not pass through it.
	// It is called concurrently. By default each call is served once.
	Intercept func(Call, http.ResponseWriter, *http.Request, http.Handler)

	// StepFunctions is a URL to forward Step Functions calls to. By default SendTaskSuccess and
	// SendTaskFailure are checked, accepted and logged, and no state machine runs.
	StepFunctions string
}

// LogLine is one line of a function's output, or one note about the function.
type LogLine struct {
	Function string // its logical id; empty in a note about an outside client
	Text     string
}

// Call is one request to the endpoint.
type Call struct {
	Caller    string // a function's logical id, or empty for an outside client
	Service   string // dynamodb, sqs, lambda, states or cloudformation
	Operation string // as AWS names it, such as PutItem or Invoke
	Body      []byte // not to be changed
}

// Process is a live process of a function.
type Process struct {
	Function string // its logical id
	PID      int
}

func readTemplate(path string) (*template.Template, error) {
	return template.Read(cmp.Or(path, "template.yaml"))
}

// findBinaries checks Options.Binaries, and makes its paths absolute.
func findBinaries(t *template.Template, binaries map[string]string) (map[string]string, error) {
	programs := map[string]string{}
	for id, path := range binaries {
		if !t.HasFunction(id) {
			return nil, fmt.Errorf("a binary is given for %s, but the template has no such function", id)
		}
		path, err := filepath.Abs(path)
		if err == nil {
			programs[id], err = exec.LookPath(path)
		}
		if err != nil {
			return nil, fmt.Errorf("the binary for %s: %w", id, err)
		}
	}
	return programs, nil
}
