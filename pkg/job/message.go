// Package job defines the message that asks for a job, and a job as users read it: its states, attempts and reasons.
package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/shunt/shunt/pkg/internal/text"
)

// Limits on a message, in bytes.
const (
	MaxIDBytes        = 512
	MaxTrainBytes     = 256
	MaxTaskTokenBytes = 2048
	// MaxQueuedBytes is the most that SQS carries.
	MaxQueuedBytes = 1 << 20
)

// Message asks for one job. It is the body of a queued message, and the request to the worker or the invoker.
type Message struct {
	Train string          `json:"train"`
	Input json.RawMessage `json:"input"`
	// ID names the job. A second message with the same id, train and input is a duplicate, and does not run again.
	ID string `json:"id,omitempty"`
	// At is the earliest time at which the job may start.
	At time.Time `json:"at,omitzero"`
	// TaskToken asks for a Step Functions callback when the job ends.
	TaskToken string `json:"taskToken,omitempty"`

	// err is why New or an option failed. Encode reports it, so that New can stand inside a call.
	err error
}

// spoil notes err, if there is one. It also leaves an Input that is not JSON, so that no other encoder can pass the
// message on as if it were whole.
func (m *Message) spoil(err error) {
	if err != nil && m.err == nil {
		m.err, m.Input = err, json.RawMessage("?")
	}
}

// Option sets an optional part of a message.
type Option func(*Message)

// WithID names the job. Without it, a producer makes up an id. An empty id is an error, since the job would
// then run once for each time that it was sent.
func WithID(id string) Option {
	return func(m *Message) {
		m.ID = id
		m.spoil(CheckID(id))
	}
}

// At holds the job back until t.
func At(t time.Time) Option { return func(m *Message) { m.At = t } }

// New returns a message for the named train, with input encoded as JSON. A declared train's Job method does the same
// with the input's type checked.
func New(train string, input any, options ...Option) Message {
	doc, err := text.JSON(input)
	m := Message{Train: train, Input: doc}
	if err != nil {
		m.spoil(fmt.Errorf(`"input" cannot be encoded: %w`, err))
	}
	for _, option := range options {
		option(&m)
	}
	return m
}

// Encode checks the message and returns it as JSON, in characters that SQS accepts.
func (m Message) Encode() ([]byte, error) {
	if m.err != nil {
		return nil, m.err
	}
	if err := m.validate(); err != nil {
		return nil, err
	}
	if !utf8.Valid(m.Input) {
		return nil, errors.New(`"input" is not valid UTF-8`)
	}
	doc, err := text.JSON(m)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf(`"input" is not JSON: %w`, syntax)
	}
	return doc, err
}

func (m Message) validate() error {
	if m.Train == "" {
		return errors.New(`"train" is missing`)
	}
	if len(m.Input) == 0 {
		return errors.New(`"input" is missing; use null for a train that takes none`)
	}
	return errors.Join(
		checkText("train", m.Train, MaxTrainBytes),
		checkText("id", m.ID, MaxIDBytes),
		checkText("taskToken", m.TaskToken, MaxTaskTokenBytes))
}

// CheckID returns an error unless id can name a job.
func CheckID(id string) error {
	if id == "" {
		return errors.New(`"id" is empty`)
	}
	return checkText("id", id, MaxIDBytes)
}

func checkText(key, value string, limit int) error {
	if len(value) > limit {
		return fmt.Errorf("%q has %d bytes, and the limit is %d", key, len(value), limit)
	}
	if !utf8.ValidString(value) {
		return fmt.Errorf("%q is not valid UTF-8", key)
	}
	return nil
}
