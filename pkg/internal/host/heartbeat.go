package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/clock"
	"github.com/shunt/shunt/pkg/internal/run"
)

// Journal is a running attempt's access to its job's record.
type Journal interface {
	run.Checkpoints
	// Saved reports whether Save has been called.
	Saved() bool
	// Beat writes a heartbeat.
	Beat(ctx context.Context) (Pulse, error)
}

// Pulse is what a heartbeat learns.
type Pulse struct {
	// CancelledBy is who asked the job to stop, if anyone did.
	CancelledBy string
	// Lost says that the attempt no longer holds the job.
	Lost bool
}

var errNoTable = errors.New("the worker has no table: SHUNT_TABLE is not set")

// noTable is the journal of a host that cannot reach the job's record.
type noTable struct{}

func (noTable) Load(context.Context, string) ([]byte, error) {
	return nil, failure.Mark(fmt.Errorf("a checkpoint was not run, because it could not be saved: %w", errNoTable), failure.Permanent)
}
func (noTable) Save(context.Context, string, string, []byte) error { return errNoTable }
func (noTable) Saved() bool                                        { return false }
func (noTable) Beat(context.Context) (Pulse, error)                { return Pulse{}, errNoTable }

// keepBeating writes heartbeats until the function that it returns is called. A short train costs it only a timer.
func (a *attempt) keepBeating(ctx context.Context, r *run.Run, stop, cancel context.CancelCauseFunc) (finish func()) {
	every := millis(a.claim.BeatMillis)
	if every <= 0 {
		return func() {}
	}
	ctx, quit := context.WithCancel(ctx)
	var silence *time.Timer
	if !a.claim.BeatBy.IsZero() {
		silence = time.AfterFunc(time.Until(a.claim.BeatBy), func() { stop(run.ErrHeartbeat) })
		every = min(every, time.Until(a.claim.BeatBy)/2+time.Millisecond)
	}

	beat := func() {
		sent := time.Now()
		pulse, err := a.journal.Beat(ctx)
		switch {
		case ctx.Err() != nil:
		case err != nil:
			r.Log().Warn("a heartbeat could not be written", "error", err)
		case pulse.Lost:
			stop(fmt.Errorf("%w: its lease has run out", run.ErrHeartbeat))
		default:
			if silence != nil {
				silence.Reset(millis(a.claim.SilenceMillis) - time.Since(sent))
			}
			if pulse.CancelledBy != "" {
				cancel(fmt.Errorf("cancelled by %s", pulse.CancelledBy))
			}
		}
	}
	stopBeating := clock.System{}.AfterFunc(every, func() {
		ticker := time.NewTicker(millis(a.claim.BeatMillis))
		defer ticker.Stop()
		for ctx.Err() == nil {
			beat()
			select {
			case <-ticker.C:
			case <-ctx.Done():
			}
		}
	})
	return func() {
		quit()
		stopBeating()
		if silence != nil {
			silence.Stop()
		}
	}
}
