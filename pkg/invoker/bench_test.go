package invoker_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/invoker"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

type line struct {
	SKU      string
	Quantity int
	Note     string
}

// instantWorker answers every Invoke with a success, so that only the invoker's side is timed.
type instantWorker struct{}

func (instantWorker) Do(r *http.Request) (*http.Response, error) {
	_, err := io.Copy(io.Discard, r.Body)
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(`{"shuntOutput":1}`))}, err
}

// BenchmarkInvoker times one job on each path. The table and the queues are in memory, behind the SDK's clients but
// before their encoding, so this is Shunt's own work; the calls and write units that it reports are what AWS adds.
func BenchmarkInvoker(b *testing.B) {
	count := func(_ context.Context, lines []line) (int, error) { return len(lines), nil }
	failing := func(class failure.Class) func(context.Context, []line) (int, error) {
		return func(context.Context, []line) (int, error) { return 0, failure.Mark(errors.New("no"), class) }
	}
	for _, path := range []struct {
		name  string
		mode  stacktest.Mode
		train func(context.Context, []line) (int, error)
	}{
		{"remote", stacktest.Remote, count},
		{"in-process", stacktest.InProcess, count},
		{"duplicate", stacktest.InProcess, count},
		{"checkpointed", stacktest.InProcess, func(ctx context.Context, lines []line) (int, error) {
			return train.Checkpoint(ctx, "count", count, lines)
		}},
		{"failing", stacktest.InProcess, failing(failure.Conflict)},
		{"dead-lettered", stacktest.InProcess, failing(failure.Permanent)},
	} {
		for _, size := range []struct {
			name  string
			bytes int
		}{{"1KB", 1000}, {"100KB", 100_000}, {"1MiB", job.MaxQueuedBytes - 1000}} {
			b.Run(path.name+"/"+size.name, func(b *testing.B) {
				benchmark(b, path.mode, train.Define[[]line, int]("t", defaults).Handle(path.train), size.bytes, path.name == "duplicate")
			})
		}
	}
}

func benchmark(b *testing.B, mode stacktest.Mode, handler train.Handler, size int, duplicate bool) {
	cloud, env := fakeaws.New(time.Now, stacktest.MaxReceives), stacktest.Environment(mode)
	config := fakeaws.Client(cloud.Do).Config()
	config.HTTPClient = instantWorker{}
	function := testkit.Must(invoker.New(invoker.Config{
		Trains: train.NewSet(handler), InProcess: invoker.InProcess{Handlers: []train.Handler{handler}},
		Logger: slog.New(slog.NewJSONHandler(io.Discard, nil)), AWS: &config, Getenv: func(name string) string { return env[name] },
	}))
	const one, placeholder = `{"SKU":"A-1042","Quantity":3,"Note":"leave it with the neighbours"},`, "########"
	body := `{"train":"t","id":"` + placeholder + `","input":[` + strings.Repeat(one, size/len(one)) + `{}]}`
	cloud.Send(fakeaws.JobQueue, queue.Message{Body: []byte(body)})
	event := stacktest.Event(cloud.Receive(fakeaws.JobQueue, 1, time.Hour)...)
	id := event[strings.Index(string(event), placeholder):][:0] // appending to it overwrites the placeholder

	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for n := 0; b.Loop(); n++ {
		if !duplicate {
			_ = fmt.Appendf(id, "%08d", n)
		}
		testkit.Must(function.Invoke(b.Context(), event))
	}
	usage, calls := cloud.TakeUsage(), 0
	for _, n := range usage.Calls {
		calls += n
	}
	b.ReportMetric(float64(calls)/float64(b.N), "calls/op")
	b.ReportMetric(float64(usage.WriteUnits)/float64(b.N), "WU/op")
}
