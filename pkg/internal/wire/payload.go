package wire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/text"
	"github.com/shunt/shunt/pkg/job"
)

// TypePrefix starts every errorType of Shunt's.
const TypePrefix = "Shunt."

// Payload is a Lambda function error.
type Payload struct {
	Type    string `json:"errorType"`
	Message string `json:"errorMessage"`
}

type detailOnWire struct {
	failure.Detail
	UnknownTrain bool `json:"unknownTrain,omitempty"`
	NotStarted   bool `json:"notStarted,omitempty"`
}

// Payload returns a failed reply as a function error.
func (r Reply) Payload() Payload {
	kind := string(r.Outcome)
	if r.Outcome == job.OutcomeFailed {
		kind = string(r.Detail.Class)
	}
	return Payload{TypePrefix + kind, string(text.MustJSON(detailOnWire{r.Detail, r.Fate == NoSuchTrain, r.Fate == Undelivered}))}
}

// ReadPayload reads a function error: Shunt's, another runtime's, or the platform's own.
func ReadPayload(doc []byte) Reply {
	var p Payload
	if json.Unmarshal(doc, &p) != nil || p == (Payload{}) {
		return Failure(Unknown, failure.Unclassified, "the worker failed, with an error of %d bytes that cannot be read", len(doc))
	}
	r := Reply{Outcome: job.OutcomeFailed, Detail: failure.Detail{Class: failure.Unclassified, Type: p.Type, Message: p.Message}}
	if kind, ours := strings.CutPrefix(p.Type, TypePrefix); ours {
		r.readOurs(kind, p)
	} else {
		r.readPlatform(p)
	}
	r.Detail = Trim(r.Detail)
	return r
}

// readOurs takes the class and the outcome from the errorType. A worker in another language may send plain text beside it.
func (r *Reply) readOurs(kind string, p Payload) {
	var d detailOnWire
	if json.Unmarshal([]byte(p.Message), &d) == nil {
		r.Detail = d.Detail
		if d.Class == "" { // it may be some other JSON
			r.Detail.Message = cmp.Or(d.Message, p.Message)
		}
	}
	switch outcome := job.Outcome(kind); outcome {
	case job.OutcomeCancelled:
		r.Outcome, r.Detail.Class = outcome, ""
	case job.OutcomeTimeout, job.OutcomeZombie, job.OutcomeHeartbeatFailure:
		r.Outcome = outcome
	default:
		r.Detail.Class = failure.Class(kind)
	}
	if r.Outcome != job.OutcomeCancelled && !r.Detail.Class.Valid() {
		r.Detail.Class, r.Detail.Type = failure.Unclassified, cmp.Or(r.Detail.Type, p.Type)
	}
	switch {
	case r.Outcome != job.OutcomeFailed:
	case d.UnknownTrain:
		r.Fate = NoSuchTrain
	case d.NotStarted:
		r.Fate = Undelivered
	}
}

// RefusedToStart is the errorType of a function of Shunt's whose handlers or settings are wrong.
const RefusedToStart = "Runtime.RefusedToStart"

// neverStarted are the runtimes' errors for a handler that could not be loaded.
var neverStarted = []string{
	"Runtime.InvalidEntrypoint", "Runtime.HandlerNotFound", "Runtime.MalformedHandlerName",
	"Runtime.ImportModuleError", "Runtime.UserCodeSyntaxError", RefusedToStart,
}

func (r *Reply) readPlatform(p Payload) {
	family, _, _ := strings.Cut(p.Type, ".")
	switch {
	case p.Type == "Sandbox.Timedout", p.Type == "Sandbox.Timeout",
		p.Type == "" && strings.Contains(p.Message, "Task timed out after"):
		r.Outcome = job.OutcomeTimeout
	case p.Type == "Function.ResponseSizeTooLarge":
		r.Detail.Class = failure.Permanent
	case slices.Contains(neverStarted, p.Type):
		r.Fate = Undelivered
	case family != p.Type && slices.Contains([]string{"Runtime", "Sandbox", "Extension", "Function", "Lambda"}, family),
		p.Type == "" && (strings.Contains(p.Message, "Runtime exited") || strings.Contains(p.Message, "Process exited")):
		r.Outcome = job.OutcomeZombie
	}
}
