package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/engine"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/store"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/train"
)

var (
	ctx     = context.Background()
	epoch   = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	timings = decide.StandardTimings
)

// The template's defaults.
const (
	visibility     = 450 * time.Second
	maxConcurrency = 20
	batchSize      = 10
)

// world is a stack, and all that happens to it.
type world struct {
	scheduler
	cloud       *fakeaws.Cloud
	trains      train.Set
	maxReceives int
	// plan says what the train will do in an attempt.
	plan func(wire.Request) plan

	// faultRate is the chance of a fault at each effect, until calmAt. maxSkew is how far any clock may be off.
	faultRate float64
	calmAt    time.Time
	maxSkew   time.Duration
	// interject makes something else happen, right now.
	interject func()

	idle      []invoker
	busy      int
	processes int
	writes    int
	ledger    ledger
	trace     []string
	tracing   bool
}

type invoker struct {
	*process
	*engine.Engine
}

func newWorld(seed uint64, trains train.Set, maxReceives int) *world {
	w := &world{trains: trains, maxReceives: maxReceives, ledger: newLedger()}
	w.scheduler = scheduler{Rand: rand.New(rand.NewPCG(seed, 0)), now: epoch, live: map[*actor]bool{}}
	w.cloud = fakeaws.New(func() time.Time { return w.now }, maxReceives)
	return w
}

func (w *world) note(format string, args ...any) {
	if w.tracing {
		w.trace = append(w.trace, fmt.Sprintf("%10.3fs %-12s ", w.now.Sub(epoch).Seconds(), w.current.name)+fmt.Sprintf(format, args...))
	}
}

func (w *world) newProcess(kind string) *process {
	w.processes++
	p := &process{name: fmt.Sprintf("%s-%d", kind, w.processes), seen: map[string]bool{}}
	if w.maxSkew > 0 {
		p.skew = w.between(-w.maxSkew, w.maxSkew)
	}
	return p
}

func (w *world) newEngine(api fakeaws.Client) *engine.Engine {
	return &engine.Engine{
		Store:       &store.Store{API: api, Table: "jobs", Timings: timings, Random: w.Uint64, Parallel: 1},
		Jobs:        queue.Queue{API: api, URL: fakeaws.URL(fakeaws.JobQueue), Clock: w},
		DeadLetters: queue.Queue{API: api, URL: fakeaws.URL(fakeaws.DeadLetterQueue), Clock: w},
		Tasks:       w, Clock: w, Logger: slog.New(slog.DiscardHandler),
		Trains: w.trains, Routes: map[string]engine.Route{"": {Runner: w, Timeout: 58 * time.Second}},
		MaxReceives: w.maxReceives, ReleaseRate: 100,
	}
}

// start runs body in a new process that has an engine.
func (w *world) start(kind string, after time.Duration, body func(*engine.Engine)) {
	w.spawn(w.newProcess(kind), after, func() { body(w.newEngine(w.call)) })
}

// invoke is an event source mapping's invocation: of a warm process if there is one, and followed by the deletes.
func (w *world) invoke(batch []queue.Message) {
	var i invoker
	if last := len(w.idle) - 1; last >= 0 {
		i, w.idle = w.idle[last], w.idle[:last]
	} else {
		i = invoker{w.newProcess("invoker"), w.newEngine(w.call)}
	}
	handle := i.Deliver
	if batch[0].Queue == fakeaws.RedriveQueue {
		handle = i.Redrive
	}
	w.busy++
	w.spawn(i.process, time.Millisecond, func() {
		defer func() { w.busy-- }()
		var done []string
		ctx, weigh := i.Weigh(ctx)
		w.together(len(batch), func(n int) {
			w.note("receives %s from %s: %.80s", batch[n].Receipt, batch[n].Queue, batch[n].Body)
			if handle(ctx, batch[n]) {
				done = append(done, batch[n].Receipt)
			}
		})
		weigh()
		_ = i.Jobs.Sibling(batch[0].Queue).Delete(ctx, done...)
		w.idle = append(w.idle, i)
	})
}

func (w *world) reap() {
	for _, task := range []func(*engine.Engine, context.Context) error{(*engine.Engine).Recover, (*engine.Engine).Release, (*engine.Engine).Sweep} {
		w.start("reaper", 0, func(e *engine.Engine) { _ = task(e, ctx) })
	}
}

// run lets things happen until there is nothing left to do, or until the horizon.
func (w *world) run(horizon time.Duration, settled func() bool) {
	defer w.shutDown()
	reapAt, interval, writes := epoch, timings.Reap, 0
	for w.now.Sub(epoch) < horizon && w.ledger.broken == nil {
		next, from := reapAt, ""
		waiting := false
		for _, name := range []string{fakeaws.JobQueue, fakeaws.RedriveQueue} {
			at, ok := w.cloud.NextVisible(name)
			if waiting = waiting || ok; ok && w.busy < maxConcurrency && at.Before(next) {
				next, from = at, name
			}
		}
		if n := len(w.agenda); n > 0 && !w.agenda[n-1].wakeAt.After(next) {
			w.step()
			continue
		}
		if next.After(w.now) {
			w.now = next
		}
		if from != "" {
			if batch := w.cloud.Receive(from, batchSize, visibility); len(batch) > 0 {
				w.invoke(batch)
			}
			continue
		}
		if len(w.agenda) == 0 && !waiting && w.writes == writes && w.now.After(w.calmAt) && settled() {
			return
		}
		// A reaper that finds nothing runs ever less often, so that days pass quickly.
		if interval = min(2*interval, 4*time.Hour); w.writes != writes || w.faultRate == 0 && w.now.Before(w.calmAt) {
			interval = timings.Reap
		}
		reapAt, writes = w.now.Add(interval), w.writes
		w.reap()
	}
}

// peek reads a record as it truly is, with no time passing and nothing going wrong.
func (w *world) peek(id string) (decide.Record, *engine.Engine) {
	e := w.newEngine(w.cloud.Do)
	r, err := e.Get(ctx, id)
	if err != nil {
		panic(err)
	}
	return r, e
}
