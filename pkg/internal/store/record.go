package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/shunt/shunt/pkg/internal/decide"
)

const (
	jobPrefix = "job#"
	recordSK  = "job"
)

// slot is a value of a record, with the most of it that stays inline. An input is paid for again with each write of
// the record, and an output hardly ever.
type slot struct {
	attr   string
	value  *decide.Value
	inline int
}

func slots(r *decide.Record) [3]slot {
	return [3]slot{{attrOriginal, &r.Original, 4 << 10}, {attrInput, &r.Input, 4 << 10}, {attrOutput, &r.Output, 128 << 10}}
}

func (s slot) spills() bool { return s.value.Chunks == 0 && s.value.Size > s.inline }

// Get reads a job's record as it is now. If there is none, the result has only its ID.
func (s *Store) Get(ctx context.Context, id string) (decide.Record, error) {
	it, err := s.get(ctx, jobPrefix+id, recordSK)
	if it == nil {
		return decide.Record{ID: id}, err
	}
	return decodeRecord(it)
}

func decodeRecord(it item) (r decide.Record, err error) {
	r.ID, r.Version = strings.TrimPrefix(it.text(attrPK), jobPrefix), it.text(attrVersion)
	if err = it.decode(attrDoc, &r); err == nil && it[attrTokens] != nil {
		err = it.decode(attrTokens, &r.Tokens)
	}
	for _, slot := range slots(&r) {
		slot.value.Data = it.bytes(slot.attr)
	}
	return r, err
}

// Put writes a record and gives it its new version, or returns ErrChanged.
func (s *Store) Put(ctx context.Context, r *decide.Record) error {
	it := newItem(jobPrefix+r.ID, recordSK, r.ExpiresAt)
	for _, slot := range slots(r) {
		r.Side = r.Side || slot.spills() && r.ExpiresAt.IsZero()
		if err := s.place(ctx, r, it, slot); err != nil {
			return err
		}
	}
	it.encode(attrDoc, r)
	if len(r.Tokens) > 0 {
		it.encode(attrTokens, r.Tokens)
	}
	if r.Listed() {
		listIndex.add(it, string(JobsOf(r.State, r.Reason)), r.ID, r.UpdatedAt, r.Nonce)
	}
	if lane, at := r.Due(s.Timings); lane != "" {
		dueIndex.add(it, string(lane), r.ID, at, r.Nonce)
	}
	version, err := s.replace(ctx, it, r.Version)
	if err == nil {
		r.Version = version
	}
	return err
}

// Knowledge is what a caller knows of a record before it updates it.
type Knowledge int

const (
	// Unread means that only the ID is known.
	Unread Knowledge = iota
	// Presumed means that the record is probably as given. If it is, the update needs no read.
	Presumed
)

// maxRaces bounds an update that loses race after race.
const maxRaces = 20

// Update applies a decision to a record, and decides again on what is there for as long as others get in first. It
// returns the record as it then stands.
func (s *Store) Update(ctx context.Context, known decide.Record, how Knowledge, rule func(*decide.Record) decide.Step) (decide.Record, decide.Step, error) {
	for range maxRaces {
		if how == Unread {
			var err error
			if known, err = s.Get(ctx, known.ID); err != nil {
				return known, decide.Step{}, err
			}
		}
		r := known
		step := rule(&r)
		// Only a write tests a presumption. And the chunks of a record that is presumed new would be orphans if it is not.
		if how == Presumed && (!step.Write || known.Version == "" && slots(&r)[0].spills()) {
			how = Unread
			continue
		}
		for _, entry := range step.Log {
			if err := s.log(ctx, &r, entry); err != nil {
				return known, step, err
			}
		}
		if !step.Write {
			return known, step, nil
		}
		if err := s.Put(ctx, &r); !errors.Is(err, ErrChanged) {
			return r, step, err
		}
		how = Unread
	}
	return known, decide.Step{}, fmt.Errorf("job %q: %w %d times in a row", known.ID, ErrChanged, maxRaces)
}
