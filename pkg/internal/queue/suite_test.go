package queue_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/google/go-cmp/cmp"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/internal/clock"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/testsupport/awkward"
	"github.com/shunt/shunt/pkg/internal/testsupport/emulators"
	"github.com/shunt/shunt/pkg/internal/text"
	"github.com/shunt/shunt/pkg/job"
)

func TestInMemory(t *testing.T)        { suite(t, emulators.Memory(t)) }
func TestOnTheLocalStack(t *testing.T) { suite(t, emulators.Local(t)) }

func suite(t *testing.T, backend emulators.Backend) {
	q := queue.Queue{API: sqs.NewFromConfig(backend.AWS), URL: backend.QueueURL, Clock: clock.System{}}
	for name, test := range map[string]func(*testing.T, queue.Queue){
		"batches keep within ten entries and 1 MiB": batchesFit,
		"a message is hidden, shown and deleted":    visibilityWorks,
		"every letter is accepted, with its stamp":  lettersAreAccepted,
	} {
		t.Run(name, func(t *testing.T) { test(t, q.Sibling(queue.NameOf(q.URL))) })
	}
}

// take receives and deletes n messages, and fails if the queue runs dry first.
func take(t *testing.T, q queue.Queue, n int) (all []queue.Message) {
	t.Helper()
	var receipts []string
	for len(all) < n {
		batch, err := q.Receive(t.Context(), time.Minute)
		if testkit.Check(t, err); len(batch) == 0 {
			t.Fatalf("got %d messages, want %d", len(all), n)
		}
		for _, m := range batch {
			all, receipts = append(all, m), append(receipts, m.Receipt)
		}
	}
	testkit.Check(t, q.Delete(t.Context(), receipts...))
	return all
}

func batchesFit(t *testing.T, q queue.Queue) {
	var sent []queue.Message
	var want, got []int
	for i, size := range slices.Concat(slices.Repeat([]int{10}, 23), []int{600_000, 600_000, job.MaxQueuedBytes - 25, 10}) {
		sent, want = append(sent, queue.Message{Body: []byte(strings.Repeat("x", size+i))}), append(want, size+i)
	}
	testkit.Check(t, q.SendAll(t.Context(), sent, 2)...)
	for _, m := range take(t, q, len(sent)) {
		got = append(got, len(m.Body))
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("got the sizes %v, want %v", got, want)
	}
}

func visibilityWorks(t *testing.T, q queue.Queue) {
	testkit.Check(t, q.Send(t.Context(), queue.Message{Body: []byte("now")}), q.Send(t.Context(), queue.Message{Body: []byte("later"), Delay: time.Hour}))
	first, err := q.Receive(t.Context(), time.Minute)
	if testkit.Check(t, err); len(first) != 1 || string(first[0].Body) != "now" {
		t.Fatalf("got %+v", first)
	}
	testkit.Check(t, q.Hide(t.Context(), 72*time.Hour, first[0].Receipt), q.Hide(t.Context(), 0, first[0].Receipt))
	if again := take(t, q, 1); again[0].ID != first[0].ID {
		t.Errorf("got %+v", again)
	}
	if err := q.Hide(t.Context(), 0, first[0].Receipt); err == nil {
		t.Error("an entry that failed was not reported")
	}
}

func lettersAreAccepted(t *testing.T, q queue.Queue) {
	ten := queue.Attributes{}
	for i := range 10 {
		ten[fmt.Sprint("a", i)] = queue.Attribute{Type: "Binary.x", Binary: []byte{byte(i)}}
	}
	originals := []queue.Message{
		{Body: []byte("{}"), Attributes: ten},
		{Body: []byte(strings.Repeat("x", job.MaxQueuedBytes))},
		{Body: []byte(strings.Repeat("x", job.MaxQueuedBytes-2000)), Attributes: queue.Attributes{"a": {Type: "String", String: strings.Repeat("x", 1990)}}},
	}
	for _, s := range awkward.Strings {
		originals = append(originals, queue.Message{Body: []byte(s)})
	}
	for _, original := range originals {
		body := string(original.Body)
		stamp := job.Stamp{ID: "id", Generation: 2, Message: text.Clean(body, 512)}
		if job.CheckID(body) == nil {
			stamp.ID = body
		}
		letter := queue.Letter(original, job.Zombie, stamp)
		testkit.Check(t, q.Send(t.Context(), letter))
		got, want := take(t, q, 1)[0], queue.Ref{ID: stamp.ID, Generation: 2}
		if ref, _ := got.Stamp(); ref != want || cmp.Diff(letter.Attributes, got.Attributes) != "" {
			t.Errorf("%.20q: got the attributes %+v", original.Body, got.Attributes)
		}
		if string(got.Body) != body && !bytes.Equal(got.Body, want.Message().Body) {
			t.Errorf("%.20q: got the body %.100q", original.Body, got.Body)
		}
	}
}
