package run

import (
	"context"
	"fmt"

	"github.com/shunt/shunt/pkg/failure"
)

// Checkpoints keeps the outputs of one job's junctions from one attempt to the next.
type Checkpoints interface {
	// Load returns nil if nothing was saved under key.
	Load(ctx context.Context, key string) ([]byte, error)
	// Save keeps trying for as long as that is of use, whatever becomes of ctx.
	Save(ctx context.Context, key, name string, output []byte) error
}

// Restore decodes this junction's saved output into out, and reports whether there was one.
func (s *Scope) Restore(out any) (bool, error) {
	r, key := s.Run, s.Key()
	r.mu.Lock()
	used := r.checkpoints[key]
	if r.checkpoints == nil {
		r.checkpoints = map[string]bool{}
	}
	r.checkpoints[key] = true
	r.mu.Unlock()
	if used {
		return false, permanent("checkpoint %q is used twice in one run; name separate work with train.Keyed, "+
			"and repeat the same work inside the checkpoint's function", s.Path())
	}
	if r.Checkpoints == nil {
		return false, nil
	}

	saved, err := r.Checkpoints.Load(s, key)
	if err != nil || saved == nil {
		return false, err
	}
	if err := r.Codec.Decode(saved, out); err != nil {
		return false, permanent("checkpoint %q was saved, and no longer decodes: %w", s.Path(), err)
	}
	return true, nil
}

// Save stores this junction's output. If it cannot, no failure of this attempt is a plain one, even where the train
// handles the error: a retry would do the work again.
func (s *Scope) Save(out any) error {
	r := s.Run
	if r.Checkpoints == nil {
		return nil
	}
	output, err := r.Codec.Marshal(out)
	if err == nil {
		err = r.Checkpoints.Save(s, s.Key(), s.Path(), output)
	}
	if err == nil {
		return nil
	}
	err = failure.Uncertain(fmt.Errorf("checkpoint %q did its work, and could not be saved: %w", s.Path(), err))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved = err
	return err
}

func permanent(format string, args ...any) error {
	return failure.Mark(fmt.Errorf(format, args...), failure.Permanent)
}
