// Package wiring builds an engine from a stack's settings.
package wiring

import (
	"cmp"
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/shunt/shunt/pkg/internal/clock"
	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/engine"
	"github.com/shunt/shunt/pkg/internal/environ"
	"github.com/shunt/shunt/pkg/internal/queue"
)

// Settings say where a stack's parts are, and how it is paced.
type Settings struct {
	Table, QueueURL, DeadLetterQueueURL string
	Timings                             decide.Timings
	// ReleaseRate is in jobs a second. Default: the template's.
	ReleaseRate int
}

// Engine returns an engine that can act on a stack's records and send to its queues.
func Engine(s Settings, config aws.Config, logger *slog.Logger) *engine.Engine {
	client := sqs.NewFromConfig(config)
	open := func(url string) queue.Queue { return queue.Queue{API: client, URL: url, Clock: clock.System{}} }
	return &engine.Engine{
		Store: environ.Store(config, s.Table, s.Timings), Jobs: open(s.QueueURL), DeadLetters: open(s.DeadLetterQueueURL),
		Clock: clock.System{}, Logger: logger, ReleaseRate: cmp.Or(s.ReleaseRate, 100),
	}
}
