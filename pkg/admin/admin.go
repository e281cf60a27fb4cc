// Package admin is what an operator can do to a stack: look jobs up, count and group them, submit, cancel, requeue and
// discard them, and hold trains back. The command line and the Deck are built on it.
package admin

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/engine"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/wiring"
)

// Stack says where a stack's parts are. The first three fields are required. For the stack of a running `shunt dev`,
// decode .shunt/local.json into one, and reach AWS at that file's endpoint.
type Stack struct {
	Table              string `json:"table"`
	QueueURL           string `json:"queueUrl"`
	DeadLetterQueueURL string `json:"deadLetterQueueUrl"`
	WorkerFunction     string `json:"workerFunction"`
	InvokerFunction    string `json:"invokerFunction"`
	// RetentionDays, ReleaseRate and Timings are the template's parameters. Default: the template's.
	RetentionDays int    `json:"retentionDays,omitempty"`
	ReleaseRate   int    `json:"releaseRate,omitempty"`
	Timings       string `json:"timings,omitempty"`
}

// StackOf reads a stack's CloudFormation outputs.
func StackOf(outputs map[string]string) (Stack, error) {
	for _, name := range []string{"Table", "QueueUrl", "DeadLetterQueueUrl"} {
		if outputs[name] == "" {
			return Stack{}, fmt.Errorf("the stack has no output named %s", name)
		}
	}
	s := Stack{
		Table: outputs["Table"], QueueURL: outputs["QueueUrl"], DeadLetterQueueURL: outputs["DeadLetterQueueUrl"],
		WorkerFunction: outputs["WorkerFunction"], InvokerFunction: outputs["InvokerFunction"], Timings: outputs["Timings"],
	}
	for name, into := range map[string]*int{"RetentionDays": &s.RetentionDays, "ReleaseRate": &s.ReleaseRate} {
		var err error
		if *into, err = strconv.Atoi(cmp.Or(outputs[name], "0")); err != nil {
			return Stack{}, fmt.Errorf("the stack's output %s is %q, and must be a whole number", name, outputs[name])
		}
	}
	return s, nil
}

// Config sets up a Client. Stack and AWS are required.
type Config struct {
	Stack Stack
	AWS   aws.Config
	// Operator is recorded with each action. Default: this process's user and host.
	Operator string
	// Logger hears of work that an action left to the reaper. Default: none.
	Logger *slog.Logger
}

// Client acts on one stack. It is safe for concurrent use.
type Client struct {
	engine   *engine.Engine
	sqs      *sqs.Client
	operator string
}

// The errors for which an action is refused. Each comes wrapped in one that says more.
var (
	// ErrNotFound means that the job is not in the table. One that is only enqueued is not, until it is first delivered.
	ErrNotFound = decide.ErrNotFound
	// ErrWrongState means that the action does not apply to the job as it is now.
	ErrWrongState = decide.ErrWrongState
	// ErrNeedsInspection means that the job may be requeued only by someone who states that they have looked at it.
	ErrNeedsInspection = decide.ErrNeedsInspection
	// ErrIDTaken means that the id belongs to a job with another train or input.
	ErrIDTaken = decide.ErrIDTaken
	// ErrCheckpoints means that a job's input was edited, and nobody said what is to become of its checkpoints.
	ErrCheckpoints = errors.New("the job has checkpoints from its old input, which must be either kept or dropped")
	// ErrInvalid means that an argument cannot be right for any stack.
	ErrInvalid = errors.New("invalid")
)

// New returns a client. It makes no call.
func New(config Config) (*Client, error) {
	s := config.Stack
	timings, err := decide.TimingsNamed(s.Timings, s.RetentionDays)
	switch {
	case s.Table == "" || s.QueueURL == "" || s.DeadLetterQueueURL == "":
		return nil, invalid("stack: Table, QueueURL and DeadLetterQueueURL are required")
	case queue.IsFIFO(s.QueueURL) || queue.IsFIFO(s.DeadLetterQueueURL):
		return nil, invalid("stack: %v", queue.ErrFIFO)
	case s.RetentionDays < 0 || s.ReleaseRate < 0:
		return nil, invalid("stack: RetentionDays and ReleaseRate must not be negative")
	case err != nil:
		return nil, invalid("stack: Timings %v", err)
	}
	e := wiring.Engine(wiring.Settings{
		Table: s.Table, QueueURL: s.QueueURL, DeadLetterQueueURL: s.DeadLetterQueueURL, Timings: timings, ReleaseRate: s.ReleaseRate,
	}, config.AWS, cmp.Or(config.Logger, slog.New(slog.DiscardHandler)))
	return &Client{e, sqs.NewFromConfig(config.AWS), cmp.Or(config.Operator, localOperator())}, nil
}

func localOperator() string {
	name := "unknown"
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	hostname, _ := os.Hostname()
	return name + "@" + hostname
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w %s", ErrInvalid, fmt.Sprintf(format, args...))
}
