package job_test

import (
	"encoding/json"
	"flag"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/shunt/shunt/pkg/internal/testsupport/awkward"
	"github.com/shunt/shunt/pkg/internal/testsupport/golden"
	"github.com/shunt/shunt/pkg/job"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

func survives(t rapid.TB, want job.Message) []byte {
	t.Helper()
	doc, err := want.Encode()
	if err != nil {
		t.Fatal(err)
	}
	got, err := job.Parse(doc)
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(job.Message{})); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	return doc
}

func TestTheMessageKeepsItsFormat(t *testing.T) {
	m := job.New("orders.place", json.RawMessage(`{"sku": "<A-1>", "cents": 9007199254740993}`),
		job.WithID("place-order-1042"), job.At(time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)))
	m.TaskToken = "token"
	golden.Check(t, "message.json", survives(t, m))
}

func TestAnyMessageSurvivesEncodeAndParse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := json.Number(rapid.StringMatching(`-?[1-9][0-9]{0,40}(\.[0-9]{1,30})?(e[0-9]{1,3})?`).Draw(t, "number"))
		zone := time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "zone"))
		m := job.New(rapid.StringN(1, -1, job.MaxTrainBytes).Draw(t, "train"), []any{number, rapid.String().Draw(t, "text")},
			job.WithID(rapid.StringN(1, -1, job.MaxIDBytes).Draw(t, "id")),
			job.At(time.Unix(0, rapid.Int64().Draw(t, "at")).In(zone)))
		if doc := survives(t, m); !strings.Contains(string(doc), string(number)) {
			t.Fatalf("the number has changed in %s", doc)
		}
	})
}

func TestAnAwkwardIDIsKeptOrRefused(t *testing.T) {
	for name, id := range awkward.Strings {
		m := job.New("t", nil, job.WithID(id))
		if id != "" && utf8.ValidString(id) && len(id) <= job.MaxIDBytes {
			survives(t, m)
		} else if _, err := m.Encode(); err == nil || !strings.Contains(err.Error(), `"id"`) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestParseTakesWhatTheContractAllows(t *testing.T) {
	for members, id := range map[string]string{
		`"id": 9007199254740993`: "9007199254740993", `"id": -1`: "-1", `"id": null, "at": null`: "", `"ID": "a", "other": [1]`: "",
	} {
		if m, err := job.Parse([]byte("\r\n" + `{"train": "t", "input": null, ` + members + "}\r\n")); err != nil || m.ID != id || string(m.Input) != "null" {
			t.Errorf("%s: got %+v, %v", members, m, err)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	with := func(member string) string { return `{"train":"t","input":1,` + member + `}` }
	for doc, want := range map[string]string{
		``: "not JSON", `{"train":"t",}`: "at byte 14", `[]`: "not a JSON object", `null`: `"train" is missing`,
		`{"Train":"t","input":1}`: `"train" is missing`, `{"train":"t"}`: `"input" is missing`, `{"train":1,"input":1}`: `"train" must be a string`,
		with(`"id":""`): `"id" is empty`, with(`"id":true`): "a string or a number", with(`"taskToken":1`): `"taskToken" must be`,
		with(`"id":"` + strings.Repeat("é", 257) + `"`): "514 bytes", with(`"at":"2027-01-05T09:00:00"`): "with its zone",
	} {
		if _, err := job.Parse([]byte(doc)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %q", doc, err, want)
		}
	}
}

func TestEncodeNamesTheCause(t *testing.T) {
	for want, m := range map[string]job.Message{
		`"input" cannot be encoded`:  job.New("t", math.Inf(1)),
		`"input" is not valid UTF-8`: {Train: "t", Input: []byte("\"\xff\"")},
		`"input" is not JSON`:        {Train: "t", Input: []byte("{")},
		`"train" has 257 bytes`:      job.New(strings.Repeat("t", 257), nil),
	} {
		if _, err := m.Encode(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEachReasonIsExplainedAndGatedAsDocumented(t *testing.T) {
	always := []job.Reason{job.FatalError, job.Zombie, job.Cancelled, job.RetryLifetimeExpired}
	unlessIdempotent := append([]job.Reason{job.Timeout, job.HeartbeatFailure}, always...)
	for _, r := range job.Reasons() {
		if r.Meaning() == "" || r.Advice() == "" {
			t.Errorf("%s is not explained", r)
		}
		if r.NeedsInspection(true) != slices.Contains(always, r) || r.NeedsInspection(false) != slices.Contains(unlessIdempotent, r) {
			t.Errorf("%s: the inspection gate is wrong", r)
		}
	}
}

func TestAMessageThatWentWrongCannotBeEncodedInAnyWay(t *testing.T) {
	for cause, m := range map[string]job.Message{
		`"input" cannot be encoded`: job.New("t", math.NaN()),
		`"id" is empty`:             job.New("t", 1, job.WithID("")),
	} {
		if _, err := m.Encode(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
		if doc, err := json.Marshal(m); err == nil {
			t.Errorf("%s, and json.Marshal gave %s", cause, doc)
		}
	}
}
