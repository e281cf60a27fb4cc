// Package stacktest runs a whole stack in memory for a test: the real invoker, worker, sweepers, producer and admin
// client, with a deployed stack's timings, in a synctest bubble where days take no time.
package stacktest

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/invoker"
	"github.com/shunt/shunt/pkg/producer"
	"github.com/shunt/shunt/pkg/sweeper"
	"github.com/shunt/shunt/pkg/train"
	"github.com/shunt/shunt/pkg/worker"
)

// Mode is a way to reach a train.
type Mode string

// The modes.
const (
	Remote    Mode = "remote"
	InProcess Mode = "in-process"
	HTTP      Mode = "http"
)

// MaxReceives is the job queue's.
const MaxReceives = 20

// Stack is a stack under test. [Stack.Deploy] gives it its trains.
type Stack struct {
	*fakeaws.Cloud
	Mode Mode
	// AWS is the test's own way in, which Admin and Producer take.
	AWS      aws.Config
	Admin    *admin.Client
	Producer *producer.Producer
	// Env is the functions' environment, which may be changed before Deploy.
	Env map[string]string

	t       *testing.T
	running sync.WaitGroup

	mu          sync.Mutex
	handlers    []train.Handler
	functions   map[string]lambda.Handler
	interceptor Interceptor
	reaping     bool
	runs        map[string]int
	answers     []Answer
	logs        []byte
}

// Interceptor stands between a caller, which is a function's name or "test", and AWS.
type Interceptor func(caller string, input any, next func() (any, error)) (any, error)

// EachMode runs a scenario once for each way to reach a train.
func EachMode(t *testing.T, scenario func(*testing.T, *Stack)) {
	for _, mode := range []Mode{Remote, InProcess, HTTP} {
		t.Run(string(mode), func(t *testing.T) { Run(t, mode, scenario) })
	}
}

// Run runs a scenario in one mode.
func Run(t *testing.T, mode Mode, scenario func(*testing.T, *Stack)) {
	testkit.Bubble(t, func(t *testing.T) {
		s := &Stack{Cloud: fakeaws.New(time.Now, MaxReceives), Mode: mode, t: t, reaping: true, runs: map[string]int{}}
		s.Env, s.AWS = Environment(mode), *s.config("test")
		s.Admin = testkit.Must(admin.New(admin.Config{Operator: "tester", AWS: s.AWS, Stack: admin.Stack{
			Table: s.Env["SHUNT_TABLE"], QueueURL: s.Env["SHUNT_QUEUE_URL"], DeadLetterQueueURL: s.Env["SHUNT_DLQ_URL"],
		}}))
		s.Producer = producer.New(sqs.NewFromConfig(s.AWS), s.Env["SHUNT_QUEUE_URL"])

		ctx, stop := context.WithCancel(context.Background())
		s.running.Go(func() { s.poll(ctx) })
		s.running.Go(func() { s.schedule(ctx) })
		defer func() {
			stop()
			s.running.Wait()
			time.Sleep(time.Hour) // for trains that ignore their context
		}()
		scenario(t, s)
	})
}

const secret = "a secret that is long enough"

// Environment is what the template gives the functions.
func Environment(mode Mode) map[string]string {
	env := map[string]string{
		"SHUNT_TABLE": "jobs", "SHUNT_QUEUE_URL": fakeaws.URL(fakeaws.JobQueue), "SHUNT_DLQ_URL": fakeaws.URL(fakeaws.DeadLetterQueue),
		"SHUNT_MODE": string(mode), "SHUNT_WORKER": "worker", "SHUNT_WORKER_TIMEOUT": "60", "SHUNT_INVOKER_TIMEOUT": "75",
		"SHUNT_MAX_RECEIVES": strconv.Itoa(MaxReceives),
	}
	if mode == HTTP {
		maps.Copy(env, map[string]string{"SHUNT_MODE": "remote", "SHUNT_WORKER": "https://127.0.0.1/", "SHUNT_WORKER_SECRET": secret})
	}
	return env
}

// Deploy starts all four functions afresh, with these trains.
func (s *Stack) Deploy(handlers ...train.Handler) {
	var declared []train.Declaration
	for _, h := range handlers {
		declared = append(declared, h.Declaration)
	}
	env := maps.Clone(s.Env)
	getenv := func(name string) string { return env[name] }
	sweeping := func(name string) sweeper.Config {
		return sweeper.Config{Logger: s.logger(), AWS: s.config(name), Getenv: getenv}
	}
	functions := map[string]lambda.Handler{
		"invoker": testkit.Must(invoker.New(invoker.Config{
			Trains: train.NewSet(declared...), InProcess: invoker.InProcess{Handlers: handlers, Hooks: s.hooks()},
			HTTPClient: &http.Client{Transport: s}, Logger: s.logger(), AWS: s.config("invoker"), Getenv: getenv,
		})),
		"deadletter": testkit.Must(sweeper.NewDeadLetter(sweeping("deadletter"))),
		"reaper":     testkit.Must(sweeper.NewReaper(sweeping("reaper"))),
	}
	s.mu.Lock()
	functions["worker"] = s.functions["worker"]
	s.handlers, s.functions = handlers, functions
	s.mu.Unlock()
	s.DeployWorker("worker", handlers...)
}

// DeployWorker starts one worker function afresh.
func (s *Stack) DeployWorker(name string, handlers ...train.Handler) {
	env := maps.Clone(s.Env)
	w := testkit.Must(worker.New(worker.Config{
		Hooks: s.hooks(), Logger: s.logger(), AWS: s.config("worker"), Getenv: func(name string) string { return env[name] },
	}, handlers...))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.functions[name] = w
}

func (s *Stack) hooks() train.Hooks {
	return train.Hooks{OnStarted: func(_ context.Context, e train.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.runs[e.JobID]++
	}}
}

func (s *Stack) logger() *slog.Logger { return slog.New(slog.NewJSONHandler(logWriter{s}, nil)) }

type logWriter struct{ *Stack }

func (w logWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logs = append(w.logs, line...)
	return len(line), nil
}

// Intercept puts i before every call to AWS. Nil takes it away.
func (s *Stack) Intercept(i Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptor = i
}

func (s *Stack) config(caller string) *aws.Config {
	client := fakeaws.Client(func(ctx context.Context, input any) (any, error) {
		s.mu.Lock()
		intercept := s.interceptor
		s.mu.Unlock()
		if intercept == nil {
			return s.serve(ctx, input)
		}
		return intercept(caller, input, func() (any, error) { return s.serve(ctx, input) })
	})
	config := client.Config()
	config.HTTPClient = invokeAPI{client}
	return &config
}

func (s *Stack) timeout(function string) time.Duration {
	variables := map[string]string{"invoker": "SHUNT_INVOKER_TIMEOUT", "worker": "SHUNT_WORKER_TIMEOUT"}
	return time.Duration(testkit.Must(strconv.Atoi(cmp.Or(s.Env[variables[function]], "55")))) * time.Second
}
