// Package wire is what a caller and a worker say to each other, by whatever way the worker is reached.
package wire

import (
	"fmt"
	"time"

	"github.com/shunt/shunt/pkg/internal/text"
	"github.com/shunt/shunt/pkg/job"
)

// MaxPayloadBytes is Lambda's limit on a request and on a reply.
const MaxPayloadBytes = 6 << 20

// The headers of Lambda's Invoke API, in which a worker over HTTP answers too.
const (
	FunctionErrorHeader = "X-Amz-Function-Error"
	RequestIDHeader     = "X-Amzn-Requestid"
	ErrorTypeHeader     = "X-Amzn-Errortype"
)

// Request asks a worker for one run.
type Request struct {
	job.Message
	// Claim is nil in a direct call, which has no record behind it.
	Claim *Claim
}

// Claim is the invoker's leave to run one attempt of a recorded job.
type Claim struct {
	Token   string `json:"token"`
	Attempt int    `json:"attempt"`
	// Nonce and Series find the job's checkpoints.
	Nonce  string `json:"nonce"`
	Series int    `json:"series,omitempty"`
	// Deadline is when the train must have stopped. A worker does not start after it.
	Deadline time.Time `json:"deadline"`
	// TimeoutMillis is the most that the train gets, however soon it starts.
	TimeoutMillis int64 `json:"timeoutMillis"`
	// BeatMillis is the time between heartbeats.
	BeatMillis int64 `json:"beatMillis"`
	// With a HeartbeatTimeout the train stops at BeatBy, which each heartbeat moves to SilenceMillis ahead.
	BeatBy        time.Time `json:"beatBy,omitzero"`
	SilenceMillis int64     `json:"silenceMillis,omitempty"`
}

const claimKey = "shuntClaim"

// Encode returns the request as JSON. The input, which is known to be valid, is copied without another pass over it.
func (r Request) Encode() []byte {
	head := text.MustJSON(struct {
		Claim *Claim    `json:"shuntClaim,omitempty"`
		Train string    `json:"train"`
		ID    string    `json:"id,omitempty"`
		At    time.Time `json:"at,omitzero"`
	}{r.Claim, r.Train, r.ID, r.At})
	return appendMember(head, "input", r.Input)
}

// appendMember adds a member to a JSON object that has some already.
func appendMember(object []byte, key string, value []byte) []byte {
	doc := make([]byte, 0, len(object)+len(key)+len(value)+4)
	doc = append(doc, object[:len(object)-1]...)
	doc = append(append(append(doc, `,"`...), key...), `":`...)
	return append(append(doc, value...), '}')
}

// ReadRequest reads a request from its decoded fields.
func ReadRequest(fields job.Fields, unmarshal func([]byte, any) error) (r Request, err error) {
	if r.Message, err = fields.Message(); err != nil {
		return r, err
	}
	if claim, ok := fields[claimKey]; ok {
		if err := unmarshal(claim, &r.Claim); err != nil {
			return r, fmt.Errorf("%q: %w", claimKey, err)
		}
	}
	return r, nil
}
