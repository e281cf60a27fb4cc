// Package function is what the Lambda functions that hold an engine have in common.
package function

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"

	"github.com/shunt/shunt/pkg/internal/callback"
	"github.com/shunt/shunt/pkg/internal/engine"
	"github.com/shunt/shunt/pkg/internal/environ"
	"github.com/shunt/shunt/pkg/internal/wiring"
)

// Function is an engine that is driven by invocations.
type Function struct {
	*engine.Engine
	stack string
}

// New returns the function that env describes. What is wrong with the settings is left in env.
func New(env *environ.Env, config aws.Config, logger *slog.Logger) Function {
	e := wiring.Engine(settings(env), config, env.Logger(logger))
	e.Bindings, e.MaxReceives = bindings(env), env.Count("SHUNT_MAX_RECEIVES", 20)
	e.Tasks = callback.Tasks{Logger: e.Logger, Client: sync.OnceValue(func() *sfn.Client { return sfn.NewFromConfig(config) })}
	return Function{e, env.Get("SHUNT_STACK")}
}

// answerTime is kept back from an invocation, because Lambda's deadline has no margin.
const answerTime = time.Second

// Begin returns the context for an invocation's work, and the function to call when that is done. The metrics are
// printed then, if the stack has a name to file them under.
func (f Function) Begin(ctx context.Context) (context.Context, func()) {
	cancel := func() {}
	if end, ok := ctx.Deadline(); ok {
		ctx, cancel = context.WithDeadline(ctx, end.Add(-answerTime))
	}
	return ctx, func() {
		cancel()
		if f.stack != "" {
			f.Meter.Flush(os.Stdout, f.stack, f.Clock.Now())
		}
	}
}
