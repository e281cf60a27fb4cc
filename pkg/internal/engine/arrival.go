package engine

import (
	"context"
	"maps"
	"time"

	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/envelope"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/store"
	"github.com/shunt/shunt/pkg/job"
)

// arrival is a message or a direct call, read as far as it can be.
type arrival struct {
	decide.Arrival
	id string
	// input is nil for a reference, whose input is in the table.
	input []byte
	// known is Presumed if the job is probably new.
	known  store.Knowledge
	sentAt time.Time
}

// arrivalOf is the arrival of a job that is spelled out in original.
func arrivalOf(m job.Message, original envelope.Original) arrival {
	return arrival{id: m.ID, input: m.Input, known: store.Presumed, Arrival: decide.Arrival{
		Train: m.Train, Fingerprint: envelope.Fingerprint(m.Train, m.Input), At: m.At, TaskToken: m.TaskToken,
		Generation: 1, Original: original.Encode,
	}}
}

func (e *Engine) open(m queue.Message) (job.Message, *queue.Ref, envelope.Original, error) {
	original := envelope.Original{Binding: e.Bindings[m.Source], Attributes: m.Attributes, Body: m.Body}
	message, ref, err := original.Binding.Open(original.Body)
	return message, ref, original, err
}

func (e *Engine) read(m queue.Message) (a arrival) {
	if ref, ok := m.Stamp(); ok {
		a = arrival{id: ref.ID, Arrival: decide.Arrival{Generation: ref.Generation, Stamped: true}}
	} else if message, ref, original, err := e.open(m); err != nil {
		a = e.stray(m, "the message cannot be read: "+err.Error())
	} else if ref != nil {
		a = arrival{id: ref.ID, Arrival: decide.Arrival{Generation: ref.Generation}}
	} else if a = arrivalOf(message, original); a.id == "" {
		a.id = m.ID
	}
	if m.Receives > 1 {
		a.known = store.Unread
	}
	a.sentAt, a.Spent = m.SentAt, 2*m.Receives >= e.MaxReceives
	return a
}

// stray is the arrival of a message that cannot be the job it names. It dies under SQS's id for it, so that the name
// stays free for a message that is right.
func (e *Engine) stray(m queue.Message, why string) arrival {
	m.Attributes = maps.Clone(m.Attributes)
	delete(m.Attributes, job.ReasonAttribute)
	delete(m.Attributes, job.DetailAttribute)
	message, ref, original, err := e.open(m)
	a := arrival{id: m.ID, known: store.Presumed, Arrival: decide.Arrival{
		Generation: 1, Original: original.Encode, Problem: why, Unreadable: err != nil || ref != nil,
	}}
	if len(message.Train) <= job.MaxTrainBytes {
		a.Train = message.Train
	}
	if len(message.TaskToken) <= job.MaxTaskTokenBytes {
		a.TaskToken = message.TaskToken
	}
	return a
}

// Original returns the first message of a job that has it stored.
func (e *Engine) Original(ctx context.Context, r *decide.Record) (envelope.Original, error) {
	stored, err := e.Load(ctx, r, r.Original)
	if err != nil {
		return envelope.Original{}, err
	}
	return envelope.Decode(stored)
}

// Input returns a job's input, or nil if none is stored.
func (e *Engine) Input(ctx context.Context, r *decide.Record) ([]byte, error) {
	if !r.Input.IsZero() || r.Original.IsZero() || r.Unreadable {
		return e.Load(ctx, r, r.Input)
	}
	original, err := e.Original(ctx, r)
	if err != nil {
		return nil, err
	}
	m, _, err := original.Binding.Open(original.Body)
	return m.Input, err
}
