// Package logline gives the invoker's and the worker's lines about one attempt the same keys, for one query to find both.
package logline

import (
	"log/slog"

	"github.com/shunt/shunt/pkg/job"
)

// Attempt returns the level and the first attributes of the line for an attempt that has ended. It leaves room for more.
func Attempt(jobID, train string, a job.Attempt) (slog.Level, []slog.Attr) {
	attrs := append(make([]slog.Attr, 0, 10),
		slog.String("jobId", jobID), slog.String("train", train), slog.Int("attempt", a.Number),
		slog.String("outcome", string(a.Outcome)), slog.Int64("durationMs", a.EndedAt.Sub(a.StartedAt).Milliseconds()))
	if a.Outcome == job.OutcomeSucceeded {
		return slog.LevelInfo, attrs
	}
	return slog.LevelWarn, append(attrs, slog.String("class", string(a.Class)), slog.String("junction", a.Junction), slog.String("error", a.Message))
}
