// Package environ reads a function's settings from its environment, and makes its AWS configuration and its logger.
package environ

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/store"
)

// Env reads variables, and gathers all that is wrong with them so that one start-up reports it all.
type Env struct {
	// Get reads one variable.
	Get      func(string) string
	problems []error
}

// New reads through getenv, or the process's environment if that is nil.
func New(getenv func(string) string) *Env {
	if getenv == nil {
		getenv = os.Getenv
	}
	return &Env{Get: getenv}
}

// Problem notes something that is wrong.
func (e *Env) Problem(format string, args ...any) {
	e.problems = append(e.problems, fmt.Errorf(format, args...))
}

// Err returns the problems so far.
func (e *Env) Err() error { return errors.Join(e.problems...) }

// Required returns a variable that must be set.
func (e *Env) Required(name string) string {
	value := e.Get(name)
	if value == "" {
		e.Problem("%s is not set", name)
	}
	return value
}

// Count returns a variable that is a positive whole number, or fallback if it is not set.
func (e *Env) Count(name string, fallback int) int {
	if e.Get(name) == "" {
		return fallback
	}
	n, err := strconv.ParseInt(e.Get(name), 10, 20)
	if err != nil || n <= 0 {
		e.Problem("%s is %q, and must be a whole number from 1 to %d", name, e.Get(name), 1<<19-1)
		return fallback
	}
	return int(n)
}

// Seconds is Count for a duration.
func (e *Env) Seconds(name string, fallback time.Duration) time.Duration {
	return time.Duration(e.Count(name, int(fallback/time.Second))) * time.Second
}

// Timings returns those that SHUNT_TIMINGS and SHUNT_RETENTION_DAYS ask for.
func (e *Env) Timings() decide.Timings {
	t, err := decide.TimingsNamed(e.Get("SHUNT_TIMINGS"), e.Count("SHUNT_RETENTION_DAYS", 0))
	if err != nil {
		e.Problem("SHUNT_TIMINGS %w", err)
	}
	return t
}

// parallel is how many calls one task of the reaper or of an operator has in flight.
const parallel = 16

// Store returns a table.
func Store(config aws.Config, table string, timings decide.Timings) *store.Store {
	client := dynamodb.NewFromConfig(config, func(o *dynamodb.Options) { o.EndpointResolverV2 = Remember(o.EndpointResolverV2) })
	return &store.Store{API: client, Table: table, Timings: timings, Random: rand.Uint64, Parallel: parallel}
}

// Logger returns given, or else a logger that writes JSON as Lambda reads it, at AWS_LAMBDA_LOG_LEVEL.
func (e *Env) Logger(given *slog.Logger) *slog.Logger {
	if given != nil {
		return given
	}
	levels := map[string]slog.Level{
		"TRACE": slog.LevelDebug, "DEBUG": slog.LevelDebug, "WARN": slog.LevelWarn, "ERROR": slog.LevelError, "FATAL": slog.LevelError,
	}
	return slog.New(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{
		Level: levels[e.Get("AWS_LAMBDA_LOG_LEVEL")], ReplaceAttr: lambdacontext.ReplaceAttr,
	}))
}
