package host_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/internal/host"
	"github.com/shunt/shunt/pkg/internal/run"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errDown = errors.New("the table is down")

type beat = func(context.Context) (host.Pulse, error)

func written(context.Context) (host.Pulse, error) { return host.Pulse{}, nil }
func refused(context.Context) (host.Pulse, error) { return host.Pulse{}, errDown }
func hangs(ctx context.Context) (host.Pulse, error) {
	<-ctx.Done()
	return host.Pulse{}, ctx.Err()
}

func learns(p host.Pulse) beat { return func(context.Context) (host.Pulse, error) { return p, nil } }

// script is a journal that plays its beats in order, repeats the last, and can save nothing.
type script struct {
	beats []beat
	count int
	saved bool
}

func (s *script) Beat(ctx context.Context) (host.Pulse, error) {
	s.count++
	return s.beats[min(s.count, len(s.beats))-1](ctx)
}
func (s *script) Load(context.Context, string) ([]byte, error)       { return nil, nil }
func (s *script) Save(context.Context, string, string, []byte) error { s.saved = true; return errDown }
func (s *script) Saved() bool                                        { return s.saved }

func newHost(t testing.TB, config host.Config, body func(context.Context, int) (int, error)) *host.Host {
	config.Codec, config.Logger = run.StandardCodec, slog.New(slog.DiscardHandler)
	h, err := host.New(config, []train.Handler{train.Define[int, int]("t", train.Policy{}).Handle(body)})
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func with(s *script) host.Config {
	return host.Config{Journal: func(wire.Request) host.Journal { return s }}
}

// claimed asks for an attempt of a minute, with a heartbeat every 5 s.
func claimed() wire.Request {
	return wire.Request{
		Message: job.New("t", 1, job.WithID("j")),
		Claim:   &wire.Claim{Attempt: 1, Deadline: time.Now().Add(time.Minute), BeatMillis: 5000},
	}
}

func lasts(d time.Duration) func(context.Context, int) (int, error) {
	return func(ctx context.Context, n int) (int, error) {
		select {
		case <-time.After(d):
			return n, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func TestHeartbeats(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		beats         []beat
		silence, work time.Duration
		outcome       job.Outcome
		took          time.Duration
		count         int
		message       string
	}{
		"a short train writes none":             {work: 4 * s, outcome: job.OutcomeSucceeded, took: 4 * s},
		"a long train writes one every 5 s":     {beats: []beat{written}, outcome: job.OutcomeSucceeded, took: 32 * s, count: 6},
		"by default failed ones stop nothing":   {beats: []beat{refused}, outcome: job.OutcomeSucceeded, took: 32 * s, count: 6},
		"one that hangs does not hold up reply": {beats: []beat{hangs}, outcome: job.OutcomeSucceeded, took: 32 * s, count: 1},
		"the cancel flag stops the train": {
			beats: []beat{written, learns(host.Pulse{CancelledBy: "ops"})}, outcome: job.OutcomeCancelled, took: 10 * s, count: 2, message: "cancelled by ops",
		},
		"a lost lease stops the train": {
			beats: []beat{learns(host.Pulse{Lost: true})}, outcome: job.OutcomeHeartbeatFailure, took: 5 * s, count: 1, message: "lease",
		},
		"HeartbeatTimeout survives a missed one": {
			silence: 12 * s, beats: []beat{written, refused, written}, outcome: job.OutcomeSucceeded, took: 32 * s, count: 6,
		},
		"HeartbeatTimeout counts from the last one written": {
			silence: 12 * s, beats: []beat{written, refused}, outcome: job.OutcomeHeartbeatFailure, took: 17 * s, count: 3,
		},
		"HeartbeatTimeout does not wait for one that hangs": {
			silence: 12 * s, beats: []beat{hangs}, outcome: job.OutcomeHeartbeatFailure, took: 12 * s, count: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Bubble(t, func(t *testing.T) {
				journal, request, start := &script{beats: c.beats}, claimed(), time.Now()
				if c.silence > 0 {
					request.Claim.BeatBy, request.Claim.SilenceMillis = start.Add(c.silence), c.silence.Milliseconds()
				}
				got := newHost(t, with(journal), lasts(cmp.Or(c.work, 32*s))).Run(t.Context(), request)
				took := time.Since(start)
				time.Sleep(time.Hour) // no heartbeat may follow the reply
				if got.Outcome != c.outcome || took != c.took || journal.count != c.count || !strings.Contains(got.Detail.Message, c.message) {
					t.Errorf("got %s (%s) after %v and %d beats; want %s after %v and %d", got.Outcome, got.Detail.Message, took, journal.count, c.outcome, c.took, c.count)
				}
			})
		})
	}
}

func TestTheEarliestLimitEndsTheTrain(t *testing.T) {
	for want, change := range map[time.Duration]func(*wire.Claim){
		20 * time.Second: func(c *wire.Claim) { c.Deadline = time.Now().Add(20 * time.Second) },
		10 * time.Second: func(c *wire.Claim) { c.TimeoutMillis = 10_000 },
		28 * time.Second: func(c *wire.Claim) { c.Deadline = time.Time{} },
	} {
		testkit.Bubble(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			request, start := claimed(), time.Now()
			change(request.Claim)
			got := newHost(t, host.Config{}, lasts(time.Hour)).Run(ctx, request)
			if got.Outcome != job.OutcomeTimeout || time.Since(start) != want {
				t.Errorf("got %s after %v, want Timeout after %v", got.Outcome, time.Since(start), want)
			}
		})
	}
}

func TestATrainIsNotStartedPastItsClaim(t *testing.T) {
	late, silent := claimed(), claimed()
	late.Claim.Deadline, silent.Claim.BeatBy = time.Now(), time.Now()
	for _, request := range []wire.Request{late, silent} {
		got := newHost(t, host.Config{}, lasts(0)).Run(t.Context(), request)
		if got.Outcome != job.OutcomeFailed || !strings.Contains(got.Detail.Message, "not started") {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAStuckTrainAndHookAreGivenUpBeforeTheInvocationEnds(t *testing.T) {
	for _, limit := range []time.Duration{time.Second, 3 * time.Second, time.Minute} {
		testkit.Bubble(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			release := make(chan struct{})
			hooks := train.Hooks{OnFailed: func(context.Context, train.Event) { <-release }}
			h := newHost(t, host.Config{Hooks: hooks}, func(ctx context.Context, n int) (int, error) {
				return train.Junction(ctx, "stuck", func(context.Context, int) (int, error) { <-release; return n, nil }, n)
			})
			start := time.Now()
			got := h.Run(ctx, wire.Request{Message: job.New("t", 1)})
			if got.Outcome != job.OutcomeTimeout || got.Detail.Junction != "stuck" || time.Since(start) >= limit || !h.Tainted() {
				t.Errorf("with %v: got %+v after %v, tainted %t", limit, got, time.Since(start), h.Tainted())
			}
			close(release)
			if synctest.Wait(); h.Tainted() {
				t.Error("the host is still tainted after the train has returned")
			}
		})
	}
}

func TestACheckpointThatCannotBeSavedIsNeverAPlainRetry(t *testing.T) {
	for _, handled := range []bool{false, true} {
		got := newHost(t, with(&script{}), func(ctx context.Context, n int) (int, error) {
			_, err := train.Checkpoint(ctx, "charge", lasts(0), n)
			if handled {
				err = errors.New("a later failure")
			}
			return 0, err
		}).Run(t.Context(), claimed())
		if got.Outcome != job.OutcomeZombie || !got.Checkpointed || !strings.Contains(got.Detail.Message, "could not be saved") {
			t.Errorf("handled %t: got %+v", handled, got)
		}
	}
}

func TestAFreshStartChangesTheIdempotencyKey(t *testing.T) {
	var keys []string
	h := newHost(t, host.Config{}, func(ctx context.Context, n int) (int, error) {
		keys = append(keys, train.IdempotencyKey(ctx))
		return n, nil
	})
	for series := range 2 {
		request := claimed()
		request.Claim.Series = series
		h.Run(t.Context(), request)
	}
	// Pinned, because a job may be retried across an upgrade.
	if want := []string{"ea36522b140fc2cd413037a0c474e9f4", "fe1193409b9ddd02dc579defcee6585c"}; !slices.Equal(keys, want) {
		t.Errorf("got %q, want %q", keys, want)
	}
}

func BenchmarkSupervisedAttempt(b *testing.B) {
	step := func(_ context.Context, n int) (int, error) { return n + 1, nil }
	h := newHost(b, with(&script{}), func(ctx context.Context, n int) (int, error) {
		n, _ = train.Junction(ctx, "a", step, n)
		n, _ = train.Junction(ctx, "b", step, n)
		return train.Junction(ctx, "c", step, n)
	})
	request := claimed()
	request.Claim.Deadline = time.Now().Add(time.Hour)
	b.ReportAllocs()
	for b.Loop() {
		if got := h.Run(b.Context(), request); got.Err != nil {
			b.Fatal(got.Err)
		}
	}
}
