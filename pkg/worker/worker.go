// Package worker runs trains, classifies each failure where it happened, and answers with the class.
//
// [Start] makes a Lambda function of some handlers. [Worker.HTTP] serves the same over HTTP. A worker can be called by
// the invoker, by Step Functions, or by anything else that sends a job message.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/environ"
	"github.com/shunt/shunt/pkg/internal/fastjson"
	"github.com/shunt/shunt/pkg/internal/host"
	"github.com/shunt/shunt/pkg/internal/hosting"
	"github.com/shunt/shunt/pkg/internal/logline"
	"github.com/shunt/shunt/pkg/internal/store"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// Config sets up a worker. The zero value is the defaults.
type Config struct {
	// Classify recognises the errors that carry no class. Default: none, so they are Unclassified.
	Classify failure.Classifier
	// Trains are the stack's declarations. The worker refuses to start if one that is its own has no handler.
	// Default: no such check.
	Trains train.Set
	// Name is the Policy.Worker of this worker's own trains. Default: "", the stack's own worker.
	Name string
	// Hooks watch every attempt. Default: none.
	Hooks train.Hooks
	// Logger gets one line for each attempt, and never an input. Default: JSON on standard output.
	Logger *slog.Logger
	// AWS reaches the table in SHUNT_TABLE, for heartbeats and checkpoints. Default: what Lambda puts in the environment.
	AWS *aws.Config
	// Getenv reads the settings. Default: os.Getenv.
	Getenv func(string) string
}

// Worker runs trains. It is a lambda.Handler.
type Worker struct {
	host   hosting.Host
	logger *slog.Logger
}

// Start runs a worker as a Lambda function, and does not return. If [New] fails, it logs why and exits.
func Start(config Config, handlers ...train.Handler) {
	w, err := New(config, handlers...)
	if err != nil {
		environ.Refuse("worker", err)
	}
	lambda.Start(w)
}

// New returns a worker. It refuses handlers that are missing or given twice, and policies that cannot work.
func New(config Config, handlers ...train.Handler) (*Worker, error) {
	env := environ.New(config.Getenv)
	w := &Worker{logger: env.Logger(config.Logger)}
	// Direct calls need no table, so under sam local the worker does without the real one.
	var table *store.Store
	if name := env.Get("SHUNT_TABLE"); name != "" && !env.WouldTouchAWS() {
		table = environ.Store(env.AWS(config.AWS), name, env.Timings())
	}
	var err error
	w.host, err = hosting.New(host.Config{
		Trains: config.Trains, Worker: config.Name, Classify: config.Classify, Hooks: config.Hooks, Logger: w.logger,
	}, table, handlers)
	if err := cmp.Or(err, env.Err()); err != nil {
		return nil, err
	}
	return w, nil
}

// Invoke runs the job message in payload, and returns the train's output or a Lambda function error. After a train that
// would not stop, that error also ends the process.
func (w *Worker) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	output, failed := w.answer(ctx, payload)
	if failed != nil {
		return nil, hosting.FunctionError(*failed, w.host.Tainted())
	}
	return output, nil
}

func (w *Worker) answer(ctx context.Context, payload []byte) ([]byte, *wire.Payload) {
	fields, err := fastjson.Fields(payload)
	request, invalid := wire.ReadRequest(fields, fastjson.Unmarshal)
	if err = cmp.Or(err, invalid); err != nil {
		reply := wire.Failure(wire.Reported, failure.Permanent, "the request cannot be read: %v", err)
		w.logger.WarnContext(ctx, "request refused", "error", reply.Detail.Message)
		return nil, new(reply.Payload())
	}
	if wait := time.Until(request.At); wait > 0 {
		reply := wire.Failure(wire.Reported, failure.Transient, "the job is not due yet")
		reply.Detail.RetryAfterSeconds = wait.Seconds()
		return nil, new(reply.Payload())
	}
	if request.ID == "" {
		request.ID = rand.Text() // so that two direct calls never share an idempotency key
	}

	started := time.Now()
	reply := w.host.Run(ctx, request)
	w.log(ctx, request, reply, started)
	switch {
	case reply.Outcome != job.OutcomeSucceeded:
		return nil, new(reply.Payload())
	case request.Claim != nil:
		return reply.Wrapped(), nil
	default:
		return reply.Output, nil
	}
}

func (w *Worker) log(ctx context.Context, request wire.Request, reply wire.Reply, started time.Time) {
	d := reply.Detail
	a := job.Attempt{
		Number: 1, Outcome: reply.Outcome, Class: d.Class, Junction: d.Junction, Message: d.Message, StartedAt: started, EndedAt: time.Now(),
	}
	if request.Claim != nil {
		a.Number = request.Claim.Attempt
	}
	level, attrs := logline.Attempt(request.ID, request.Train, a)
	if attrs = append(attrs, slog.String("requestId", reply.RequestID)); request.Claim == nil {
		attrs = append(attrs, slog.Bool("direct", true))
	}
	w.logger.LogAttrs(ctx, level, "train ended", attrs...)
}
