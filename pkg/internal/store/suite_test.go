package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/go-cmp/cmp"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/store"
	"github.com/shunt/shunt/pkg/internal/testsupport/awkward"
	"github.com/shunt/shunt/pkg/internal/testsupport/emulators"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/job"
)

func TestInMemory(t *testing.T)        { suite(t, emulators.Memory(t)) }
func TestOnTheLocalStack(t *testing.T) { suite(t, emulators.Local(t)) }

var noon = time.Date(2027, 1, 5, 12, 0, 0, 0, time.UTC)

func suite(t *testing.T, backend emulators.Backend) {
	for name, test := range map[string]func(*testing.T, *store.Store){
		"a write needs the version that was read":        writesAreConditional,
		"a write that is sent twice succeeds twice":      aResentWriteSucceeds,
		"any id and any bytes come back as they were":    valuesSurvive,
		"an index is read in order, across its shards":   indexesAreOrdered,
		"a job is in the lane that its record calls for": lanesFollowTheRecord,
		"side items are kept, and expire when told to":   sideItemsExpire,
		"a hold is changed by one writer at a time":      holdsAreConditional,
	} {
		t.Run(name, func(t *testing.T) {
			test(t, &store.Store{API: dynamodb.NewFromConfig(backend.AWS), Table: backend.Table, Random: rand.Uint64, Parallel: 4})
		})
	}
}

func put(t *testing.T, s *store.Store, r *decide.Record) {
	t.Helper()
	if err := s.Put(t.Context(), r); err != nil {
		t.Fatal(err)
	}
}

func collect[T any](all iter.Seq2[T, error]) (values []T) {
	for value, err := range all {
		values = append(values, testkit.Must(value, err))
	}
	return values
}

func writesAreConditional(t *testing.T, s *store.Store) {
	first, rival := decide.Record{ID: "conditional"}, decide.Record{ID: "conditional", Attempts: 100}
	put(t, s, &first)
	stale := first
	put(t, s, &first)
	missing := decide.Record{ID: "missing", Version: first.Version}
	for _, r := range []*decide.Record{&rival, &stale, &missing} {
		if err := s.Put(t.Context(), r); !errors.Is(err, store.ErrChanged) {
			t.Errorf("%+v was written: %v", r, err)
		}
	}
	updated, _, err := s.Update(t.Context(), rival, store.Presumed, func(r *decide.Record) decide.Step {
		r.Attempts++
		return decide.Step{Write: true}
	})
	if stored := testkit.Must(s.Get(t.Context(), "conditional")); err != nil || stored.Attempts != 1 || stored.Version != updated.Version {
		t.Errorf("an update from a wrong guess stored %+v: %v", stored, err)
	}
}

func aResentWriteSucceeds(t *testing.T, s *store.Store) {
	r := decide.Record{ID: "resent"}
	for version := range uint64(2) {
		s.Random = func() uint64 { return version }
		again := r
		put(t, s, &r)
		put(t, s, &again)
	}
}

func valuesSurvive(t *testing.T, s *store.Store) {
	for name, text := range awkward.Strings {
		want := decide.Record{ID: name, Nonce: "n", Tokens: []string{"a", "b"}, Original: decide.ValueOf([]byte(text[:min(len(text), 2<<20)]))}
		if job.CheckID(text) == nil {
			want.ID = text
		}
		put(t, s, &want)
		got := testkit.Must(s.Get(t.Context(), want.ID))
		if data := testkit.Must(s.Load(t.Context(), &got, got.Original)); !bytes.Equal(data, want.Original.Data) {
			t.Errorf("%s: got %d bytes, want %d", name, len(data), want.Original.Size)
		}
		got.Original.Data, want.Original.Data = nil, nil
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func indexesAreOrdered(t *testing.T, s *store.Store) {
	var want []string
	for i := range 60 { // in threes that tie on time
		r := decide.Record{
			ID: fmt.Sprint("listed-", i), Nonce: fmt.Sprintf("%02d", i), Generation: 1, State: job.Dead, Reason: job.Reasons()[i%2],
			UpdatedAt: noon.Add(time.Duration(i/3) * time.Millisecond), Original: decide.ValueOf([]byte("x")),
		}
		put(t, s, &r)
		want = slices.Insert(want, 0, r.ID)
	}
	read := func(w store.Window) (ids, cursors []string) {
		w.Families = []store.Family{store.JobsOf(job.Dead, job.FatalError), store.JobsOf(job.Dead, job.Transient)}
		for _, listed := range collect(s.Jobs(t.Context(), w)) {
			if ids, cursors = append(ids, listed.Entry.ID), append(cursors, listed.Cursor); listed.Entry.Original.Data != nil {
				t.Error("the index holds the input")
			}
		}
		return ids, cursors
	}
	all, cursors := read(store.Window{})
	if !slices.Equal(all, want) {
		t.Fatalf("got %v", all)
	}
	if part, _ := read(store.Window{After: cursors[10], Since: noon.Add(5 * time.Millisecond)}); !slices.Equal(part, want[11:45]) {
		t.Errorf("from a cursor to a time got %v", part)
	}
}

func lanesFollowTheRecord(t *testing.T, s *store.Store) {
	held := decide.CircuitOf(awkward.Strings["key separators"])
	r := decide.Record{ID: "due", Nonce: "n", Generation: 1, State: job.Waiting, Wake: noon}
	expect := func(by time.Time, want decide.Lane) {
		t.Helper()
		put(t, s, &r)
		for _, lane := range []decide.Lane{decide.Recovery, decide.Release, decide.Lane(held)} {
			if ids := collect(s.Due(t.Context(), lane, by, 1)); slices.Contains(ids, r.ID) != (lane == want) {
				t.Errorf("lane %q has %v, and the job belongs in %q", lane, ids, want)
			}
		}
	}
	expect(noon.Add(-time.Millisecond), "")
	expect(noon, decide.Release)
	r.Held = held
	expect(store.Forever, decide.Lane(held))
	r.Owed = decide.Owed{Sweep: true, Due: noon}
	expect(noon, decide.Recovery)
	r.Owed, r.Wake = decide.Owed{}, time.Time{}
	expect(store.Forever, "")
}

func sideItemsExpire(t *testing.T, s *store.Store) {
	attempt := job.Attempt{Number: 1, Class: failure.Conflict, Message: strings.Repeat("m", 1000), Stack: "stack", EndedAt: noon}
	r, _, err := s.Update(t.Context(), decide.Record{ID: "side"}, store.Unread, func(r *decide.Record) decide.Step {
		r.Nonce, r.Original = "n", decide.ValueOf(make([]byte, 1_200_000)) // so that a query of the partition needs two pages
		return decide.Step{Write: true, Log: []decide.Entry{{Attempt: attempt, Claim: "c"}, {Attempt: job.Attempt{Number: 1}, Claim: "c"}}}
	})
	if history := testkit.Must(s.History(t.Context(), &r)); err != nil || cmp.Diff([]job.Attempt{attempt}, history) != "" {
		t.Errorf("got the history %+v: %v", history, err)
	}
	if listed := collect(s.Failures(t.Context(), store.Window{Families: []store.Family{store.FailuresOf(failure.Conflict)}})); len(listed) != 1 {
		t.Errorf("the index has the failures %+v", listed)
	}
	for _, output := range []string{"1", "2"} {
		if err := s.SaveCheckpoint(t.Context(), &r, "key", job.Checkpoint{Name: "charge", Output: []byte(output)}); err != nil {
			t.Fatal(err)
		}
	}
	fresh := decide.Record{ID: r.ID, Nonce: r.Nonce, Series: 1}
	if first, other := testkit.Must(s.Checkpoint(t.Context(), &r, "key")), testkit.Must(s.Checkpoint(t.Context(), &fresh, "key")); string(first) != "1" || other != nil {
		t.Errorf("got the checkpoint %q, and %q in a new series", first, other)
	}

	r.ExpiresAt = time.Now().Add(time.Hour)
	if err := s.Tidy(t.Context(), &r); err != nil {
		t.Fatal(err)
	}
	for _, sk := range []string{"n#attempt#000001#c#reported", "n#checkpoint#0#key", "n#chunk#" + r.Original.Key + "#00", "n#chunk#" + r.Original.Key + "#03"} {
		key := fakeaws.Item{"pk": &types.AttributeValueMemberS{Value: "job#side"}, "sk": &types.AttributeValueMemberS{Value: sk}}
		it := fakeaws.Item(testkit.Must(s.API.GetItem(t.Context(), &dynamodb.GetItemInput{TableName: &s.Table, Key: key})).Item)
		if it.Text("expires") != fmt.Sprint(r.ExpiresAt.Unix()) || it.Text("format") != "1" {
			t.Errorf("item %s has the expiry %q and the format %q", sk, it.Text("expires"), it.Text("format"))
		}
	}
}

func holdsAreConditional(t *testing.T, s *store.Store) {
	name := decide.CircuitOf("c")
	count := func(h *decide.Hold) bool { h.Probes++; return true }
	overtaken := false
	_, changed, err := s.UpdateHold(t.Context(), name, func(h *decide.Hold) bool {
		if !overtaken {
			_, overtaken, _ = s.UpdateHold(t.Context(), name, count)
		}
		return count(h)
	})
	if holds := testkit.Must(s.Holds(t.Context())); err != nil || !changed || len(holds) != 1 || holds[0].Name != name || holds[0].Probes != 2 {
		t.Errorf("got %+v: %v", holds, err)
	}
}

func TestAnItemOfALaterFormatIsNotRead(t *testing.T) {
	s := store.Store{API: fakeaws.Client(fakeaws.New(time.Now, 1).Do), Random: rand.Uint64}
	text := func(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }
	testkit.Must(s.API.PutItem(t.Context(), &dynamodb.PutItemInput{Item: fakeaws.Item{
		"pk": text("job#a"), "sk": text("job"), "doc": text("{}"), "format": &types.AttributeValueMemberN{Value: "2"},
	}}))
	if _, err := s.Get(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "later Shunt") {
		t.Errorf("got the error %v", err)
	}
}
