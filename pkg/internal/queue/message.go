// Package queue sends, hides and deletes SQS messages, and stamps dead letters.
package queue

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shunt/shunt/pkg/internal/text"
	"github.com/shunt/shunt/pkg/job"
)

// Message is an SQS message.
type Message struct {
	Body       []byte
	Attributes Attributes
	// Delay applies to a message that is sent.
	Delay time.Duration

	// The rest describes a message that was received.
	ID, Receipt string
	// Queue is the name of the queue that it is in, and Source that of the queue that it was sent to.
	Queue, Source string
	Receives      int
	SentAt        time.Time
}

// Attributes are a message's attributes, by name.
type Attributes map[string]Attribute

// Attribute is a message attribute, with the JSON names of a Lambda event. That JSON is part of the stored format.
type Attribute struct {
	Type   string `json:"dataType"`
	String string `json:"stringValue,omitempty"`
	Binary []byte `json:"binaryValue,omitempty"`
}

func (a Attribute) size(name string) int {
	return len(name) + len(a.Type) + len(a.String) + len(a.Binary)
}

// Size is what SQS counts against its limit.
func (m Message) Size() int {
	size := len(m.Body)
	for name, a := range m.Attributes {
		size += a.size(name)
	}
	return size
}

// Ref points to a job that is in the table.
type Ref struct {
	ID         string `json:"id"`
	Generation int    `json:"generation"`
}

// RefKey is the one key of a reference's body.
const RefKey = "shuntRef"

// Message returns the reference as a message.
func (r Ref) Message() Message {
	return Message{Body: text.MustJSON(map[string]Ref{RefKey: r})}
}

// Stamp returns the job that a dead letter belongs to, and whether the message is one.
func (m Message) Stamp() (ref Ref, ok bool) {
	detail, ok := m.Attributes[job.DetailAttribute]
	if !ok {
		return ref, false
	}
	err := json.Unmarshal([]byte(detail.String), &ref)
	return ref, err == nil && job.CheckID(ref.ID) == nil && ref.Generation > 0
}

const maxAttributes = 10

// Letter returns the dead letter for a job's original message.
func Letter(original Message, reason job.Reason, stamp job.Stamp) Message {
	letter := Message{Body: original.Body, Attributes: Attributes{
		job.ReasonAttribute: {Type: "String", String: string(reason)},
		job.DetailAttribute: {Type: "String", String: string(text.MustJSON(stamp))},
	}}
	// The body of a direct call has never been through SQS, which may refuse its characters.
	if letter.Size() > job.MaxQueuedBytes || !sendable(letter.Body) {
		letter.Body = Ref{stamp.ID, stamp.Generation}.Message().Body
	}
	room := job.MaxQueuedBytes - letter.Size()
	for _, name := range slices.Sorted(maps.Keys(original.Attributes)) {
		a := original.Attributes[name]
		if _, taken := letter.Attributes[name]; !taken && len(letter.Attributes) < maxAttributes && a.size(name) <= room {
			letter.Attributes[name] = a
			room -= a.size(name)
		}
	}
	return letter
}

func sendable(body []byte) bool {
	control := func(c byte) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' }
	return len(body) > 0 && utf8.Valid(body) && !slices.ContainsFunc(body, control) &&
		!bytes.Contains(body, []byte("\ufffe")) && !bytes.Contains(body, []byte("\uffff"))
}

// NameOf returns the name in a queue's URL or ARN.
func NameOf(queue string) string { return queue[strings.LastIndexAny(queue, ":/")+1:] }

// IsFIFO reports whether a queue's name, URL or ARN is that of a FIFO queue.
func IsFIFO(queue string) bool { return strings.HasSuffix(queue, ".fifo") }
