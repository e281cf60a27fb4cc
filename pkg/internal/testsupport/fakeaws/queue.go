package fakeaws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shunt/shunt/pkg/internal/queue"
)

type message struct {
	queue.Message
	visibleAt time.Time
	serial    int
}

type sqsQueue struct {
	name        string
	byID        map[string]*message
	byTime      []*message
	redrive     *sqsQueue
	maxReceives int
}

func (c *Cloud) queue(name string) *sqsQueue {
	if c.queues[name] == nil {
		c.queues[name] = &sqsQueue{name: name, byID: map[string]*message{}}
	}
	return c.queues[name]
}

func (q *sqsQueue) position(m *message) int {
	i, _ := slices.BinarySearchFunc(q.byTime, m, func(a, b *message) int {
		return cmp.Or(a.visibleAt.Compare(b.visibleAt), cmp.Compare(a.serial, b.serial))
	})
	return i
}

func (q *sqsQueue) remove(m *message) {
	delete(q.byID, m.ID)
	if i := q.position(m); i == 0 {
		q.byTime = q.byTime[1:]
	} else {
		q.byTime = slices.Delete(q.byTime, i, i+1)
	}
}

func (c *Cloud) put(q *sqsQueue, m *message, hide time.Duration) {
	c.serial++
	m.Queue, m.visibleAt, m.serial = q.name, c.now().Add(hide), c.serial
	q.byID[m.ID], q.byTime = m, slices.Insert(q.byTime, q.position(m), m)
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// holder returns the message that a receipt handle was given for, and whether it is that message's latest.
func (q *sqsQueue) holder(receipt string) (m *message, latest bool) {
	id, _, _ := strings.Cut(receipt, "/")
	m = q.byID[id]
	return m, m != nil && m.Receipt == receipt
}

func (c *Cloud) send(name string, m queue.Message) string {
	m.ID, m.Source, m.SentAt, m.Receives = fmt.Sprintf("message-%d", c.serial), name, c.now(), 0
	c.put(c.queue(name), &message{Message: m}, m.Delay)
	return m.ID
}

func (c *Cloud) deliver(q *sqsQueue, m *message, hide time.Duration) (queue.Message, bool) {
	q.remove(m)
	if q.redrive != nil && m.Receives >= q.maxReceives {
		c.put(q.redrive, m, 0)
		return queue.Message{}, false
	}
	m.Receives++
	m.Receipt = fmt.Sprintf("%s/%d", m.ID, m.Receives)
	c.put(q, m, hide)
	return m.Message, true
}

func (c *Cloud) receive(name string, limit int, hide time.Duration) (received []queue.Message) {
	for q := c.queue(name); len(received) < limit && len(q.byTime) > 0 && !q.byTime[0].visibleAt.After(c.now()); {
		if m, ok := c.deliver(q, q.byTime[0], hide); ok {
			received = append(received, m)
		}
	}
	return received
}

// Send puts a message in a queue, as any producer might, and returns its id.
func (c *Cloud) Send(name string, m queue.Message) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.send(name, m)
}

// Receive is an event source mapping's receive.
func (c *Cloud) Receive(name string, limit int, hide time.Duration) []queue.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.receive(name, limit, hide)
}

// Redeliver receives a message whether or not it is hidden, as SQS now and then lets happen.
func (c *Cloud) Redeliver(name, id string, hide time.Duration) (queue.Message, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.deliver(c.queue(name), c.queue(name).byID[id], hide)
}

// RedriveDeadLetters moves the DLQ's visible messages to the job queue as AWS does: with their attributes and new ids.
func (c *Cloud) RedriveDeadLetters() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for q := c.queue(DeadLetterQueue); len(q.byTime) > 0 && !q.byTime[0].visibleAt.After(c.now()); {
		m := q.byTime[0]
		q.remove(m)
		c.send(JobQueue, m.Message)
	}
}

// Messages returns all that a queue holds, hidden or not, without receiving any.
func (c *Cloud) Messages(name string) (all []queue.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.queue(name).byTime {
		all = append(all, m.Message)
	}
	return all
}

// NextVisible returns the earliest time at which a queue has a message to receive, and whether it has any.
func (c *Cloud) NextVisible(name string) (time.Time, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if q := c.queue(name); len(q.byTime) > 0 {
		return q.byTime[0].visibleAt, true
	}
	return time.Time{}, false
}

// Changed tells one listener that NextVisible may have changed for some queue.
func (c *Cloud) Changed() <-chan struct{} { return c.changed }

// Delete is an event source mapping's delete.
func (c *Cloud) Delete(name, receipt string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delete(name, receipt)
}

func (c *Cloud) delete(name, receipt string) {
	if m, latest := c.queue(name).holder(receipt); latest || m != nil && c.StaleDeletes {
		c.queue(name).remove(m)
	}
}
