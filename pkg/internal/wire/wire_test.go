package wire_test

import (
	"encoding/json"
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/testsupport/awkward"
	"github.com/shunt/shunt/pkg/internal/testsupport/golden"
	"github.com/shunt/shunt/pkg/internal/text"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

func TestTheClaimRequestKeepsItsFormat(t *testing.T) {
	at := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	want := wire.Request{
		Message: job.New("orders.place", map[string]string{"sku": "A-1"}, job.WithID("place-order-1042")),
		Claim: &wire.Claim{
			Token: "token", Attempt: 2, Nonce: "nonce", Series: 1, Deadline: at.Add(time.Minute),
			TimeoutMillis: 58_000, BeatMillis: 5000, BeatBy: at.Add(15 * time.Second), SilenceMillis: 15_000,
		},
	}
	var fields job.Fields
	if err := json.Unmarshal(golden.Check(t, "request.json", want.Encode()), &fields); err != nil {
		t.Fatal(err)
	}
	got, err := wire.ReadRequest(fields, json.Unmarshal)
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(job.Message{})); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestAPayloadWithEveryFieldKeepsItsFormat(t *testing.T) {
	want := wire.Reply{Outcome: job.OutcomeFailed, Detail: failure.Detail{
		Class: failure.Transient, Message: "quote: 429", Type: "*ledger.Error", Train: "orders.place", Junction: "prepare",
		Throttled: true, RetryAfterSeconds: 1.5, Stack: "goroutine 1\n\tmain.go:1",
		Branches: []failure.Branch{{Name: "quote", Class: failure.Transient, Message: "429"}, {Name: "reserve", Message: "context canceled"}},
	}}
	if diff := cmp.Diff(want, wire.ReadPayload(golden.Check(t, "payload.json", text.MustJSON(want.Payload())))); diff != "" {
		t.Error(diff)
	}
}

func TestTheSuccessWrapperIsReadBack(t *testing.T) {
	want := wire.Reply{Outcome: job.OutcomeSucceeded, Output: []byte(`null`), Checkpointed: true}
	if diff := cmp.Diff(want, wire.Unwrap(want.Wrapped(), json.Unmarshal)); diff != "" {
		t.Error(diff)
	}
	if largest := (wire.Reply{Output: make([]byte, wire.MaxOutputBytes)}).Wrapped(); len(largest) > wire.MaxPayloadBytes {
		t.Errorf("the largest output takes %d bytes", len(largest))
	}
}

func TestTheErrorTypeOutranksTheDetailAndUnknownFieldsAreIgnored(t *testing.T) {
	const detail = `{"class":"Permanent","message":"m","type":"T","novel":[1],"branches":[{"name":"a","class":"Novel"}],"retryAfterSeconds":-1}`
	for errorType, class := range map[string]failure.Class{"Shunt.Conflict": failure.Conflict, "Shunt.Novel": failure.Unclassified} {
		got := wire.ReadPayload(text.MustJSON(wire.Payload{Type: errorType, Message: detail}))
		want := failure.Detail{Class: class, Message: "m", Type: "T", Branches: []failure.Branch{{Name: "a", Class: failure.Unclassified}}}
		if diff := cmp.Diff(want, got.Detail); diff != "" {
			t.Error(errorType, diff)
		}
	}
}

func TestAnUnknownTrainIsToldApartAfterTheWire(t *testing.T) {
	got := wire.ReadPayload(text.MustJSON(wire.UnknownTrain("x", []string{"a"}).Payload()))
	if got.Fate != wire.NoSuchTrain || got.Detail.Class != failure.Permanent {
		t.Errorf("got %+v", got)
	}
}

func TestAnyTrimmedDetailFitsACauseAndIsReadBackWhole(t *testing.T) {
	texts := rapid.Custom(func(t *rapid.T) string {
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(awkward.Strings))).Draw(t, "name")
		piece := rapid.SampledFrom([]string{awkward.Strings[name], "<", `"`, "\u2028"}).Draw(t, "piece")
		return strings.Repeat(piece[:min(len(piece), 20)], rapid.SampledFrom([]int{1, 100, 10_000}).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		d := failure.Detail{
			Class:   rapid.SampledFrom(failure.Classes()).Draw(t, "class"),
			Message: texts.Draw(t, "message"), Type: texts.Draw(t, "type"), Train: texts.Draw(t, "train"),
			Junction: texts.Draw(t, "junction"), Stack: texts.Draw(t, "stack"),
			RetryAfterSeconds: rapid.SampledFrom([]float64{-1, 0, 0.25, 1e300}).Draw(t, "retry-after"),
		}
		branch := failure.Branch{Name: texts.Draw(t, "name"), Message: texts.Draw(t, "branch")}
		d.Branches = slices.Repeat([]failure.Branch{branch}, rapid.IntRange(0, 100).Draw(t, "branches"))

		sent := wire.Reply{Outcome: job.OutcomeFailed, Detail: wire.Trim(d)}
		cause, _ := json.Marshal(sent.Payload())
		if len(cause) > 32_768 || slices.Contains(cause, 0x7f) || !json.Valid([]byte(sent.Payload().Message)) {
			t.Fatalf("a cause of %d bytes: %.300s", len(cause), cause)
		}
		if diff := cmp.Diff(sent, wire.ReadPayload(cause)); diff != "" || sent.Detail.Class != d.Class {
			t.Fatal(sent.Detail.Class, diff)
		}
	})
}
