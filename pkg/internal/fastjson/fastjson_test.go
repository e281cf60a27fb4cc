package fastjson_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/shunt/shunt/pkg/internal/fastjson"
	"github.com/shunt/shunt/pkg/internal/run"
	"github.com/shunt/shunt/pkg/job"
)

var targets = []reflect.Type{
	reflect.TypeFor[payment](), reflect.TypeFor[[]payment](), reflect.TypeFor[any](), reflect.TypeFor[map[string]any](),
	reflect.TypeFor[job.Fields](), reflect.TypeFor[json.RawMessage](), reflect.TypeFor[struct{}](),
	reflect.TypeFor[string](), reflect.TypeFor[fastjson.Text](), reflect.TypeFor[int64](), reflect.TypeFor[float64](),
}

// disagreement returns the ways in which the two libraries differ over doc. The words of an error may differ.
func disagreement(doc []byte) (err error) {
	if valid := json.Valid(doc); fastjson.Valid(doc) != valid {
		err = fmt.Errorf("Valid: want %t", valid)
	}
	for _, target := range targets {
		err = errors.Join(err, decodeBoth(doc, target, fastjson.Unmarshal, json.Unmarshal))
		if json.Valid(doc) { // a codec is given only what has been read as JSON already
			err = errors.Join(err, decodeBoth(doc, target, fastjson.Codec.Unmarshal, run.StandardCodec.Unmarshal))
		}
	}
	err = errors.Join(err, splitBoth(doc), unquoteBoth(doc))
	return errors.Join(err, encodeBoth(string(doc)), encodeBoth(json.RawMessage(doc)), encodeBoth(memo{string(doc)}), encodeBoth(json.Number(doc)))
}

func decodeBoth(doc []byte, target reflect.Type, fast, standard func([]byte, any) error) error {
	got, want := reflect.New(target), reflect.New(target)
	scratch := bytes.Clone(doc)
	gotErr, wantErr := fast(scratch, got.Interface()), standard(doc, want.Interface())
	clear(scratch) // a result must not point into its input
	switch {
	case (gotErr == nil) != (wantErr == nil):
		return fmt.Errorf("into %v: got error %v, want %v", target, gotErr, wantErr) //nolint:errorlint // either may be nil
	case wantErr != nil:
		return nil
	case !reflect.DeepEqual(got.Interface(), want.Interface()):
		return fmt.Errorf("into %v: got %+v, want %+v", target, got.Elem(), want.Elem())
	default:
		return encodeBoth(want.Elem().Interface())
	}
}

func splitBoth(doc []byte) error {
	var want job.Fields
	isObject := json.Unmarshal(doc, &want) == nil && want != nil
	got, err := fastjson.Fields(bytes.Clone(doc))
	if (err == nil) != isObject || isObject && !reflect.DeepEqual(got, want) {
		return fmt.Errorf("Fields: got %q (%v), want %q", got, err, want) //nolint:errorlint // it may be nil
	}
	return nil
}

func unquoteBoth(doc []byte) error {
	var want string
	if json.Unmarshal(doc, &want) != nil || doc[0] != '"' || doc[len(doc)-1] != '"' {
		return nil
	}
	if got := fastjson.AppendUnquoted(nil, doc); string(got) != want {
		return fmt.Errorf("AppendUnquoted: got %q, want %q", got, want)
	}
	return nil
}

// forSQS is how StandardCodec spells two characters that SQS refuses. An output never goes there.
var forSQS = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)

func encodeBoth(v any) error {
	got, gotErr := fastjson.Codec.Marshal(v)
	want, wantErr := run.StandardCodec.Marshal(v)
	if (gotErr == nil) != (wantErr == nil) || wantErr == nil && forSQS.Replace(string(got)) != string(want) {
		return fmt.Errorf("from %T: got %q (%v), want %q (%v)", v, got, gotErr, want, wantErr) //nolint:errorlint // either may be nil
	}
	return nil
}

func TestAgreesWithTheStandardLibraryOnGeneratedDocuments(t *testing.T) {
	const documents = 5000
	var payments, malformed int
	for seed := range uint64(documents) {
		doc := []byte(generator{rand.New(rand.NewPCG(seed, 0))}.document())
		if err := disagreement(doc); err != nil {
			t.Errorf("seed %d: %q\n%v", seed, doc, err)
		}
		if p := (payment{}); !json.Valid(doc) {
			malformed++
		} else if json.Unmarshal(doc, &p) == nil && !reflect.ValueOf(p).IsZero() {
			payments++
		}
	}
	if min(payments, malformed) < documents/10 {
		t.Errorf("only %d documents were payments and %d malformed, which shows too little", payments, malformed)
	}
}

var hardCases = []string{
	``, ` `, `{} {}`, "{}\x00", "\ufeff{}", `{"amount":1,}`, `{"amount":01}`, `{"amount":1e2}`, `{"amount":9223372036854775808}`,
	`{"raw":{"a":}}`, `{"raw":[1 2]}`, `{"raw":tru}`, `{"raw":"\x"}`, `{"raw":-}`, `{"unknown":{"a" 1}}`, "{\"raw\":\"\n\"}",
	`{"amount":1,"amount":2}`, `{"amount":1,"AMOUNT":2}`, `{"AMOUNT":1,"amount":2}`, `{"amount":1,"amount":null}`,
	`{"refund":{"id":"a"},"refund":{"amount":1}}`, `{"totals":{"a":1},"totals":{"b":2}}`, `{"pair":[1,2,3]}`,
	`{"open":9007199254740993}`, `{"exact":"1x"}`, `{"quoted":" 1"}`, `{"quoted":"01"}`, `{"quoted":1}`, "{\"id\":\"\xff\",\"\xff\":1}",
	`{"at":"0001-01-01T00:00:00Z","memo":0,"tags":[],"serial":0}`, "{\"id\":\"\uffff\"}",
}

func TestAgreesWithTheStandardLibraryOnHardCases(t *testing.T) {
	for _, doc := range slices.Concat(hardCases, scalars) {
		if err := disagreement([]byte(doc)); err != nil {
			t.Errorf("%q\n%v", doc, err)
		}
	}
}

func TestAgreesWithTheStandardLibraryOnHowDeepIsTooDeep(t *testing.T) {
	arrays := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	refunds := func(depth int) string {
		return strings.Repeat(`{"refund":`, depth) + "null" + strings.Repeat("}", depth)
	}
	for _, doc := range []string{
		arrays(10_000), arrays(10_001), arrays(500_000), refunds(2_000), refunds(10_001),
		`{"raw":` + arrays(9_999) + "}", `{"raw":` + arrays(10_000) + "}",
	} {
		if err := disagreement([]byte(doc)); err != nil {
			t.Errorf("%.12s… of %d bytes\n%.600v", doc, len(doc), err)
		}
	}
}

func TestAFloat32IsAtMostOneStepFromTheStandardLibrarys(t *testing.T) {
	justOverHalfway := []byte("1.00000005960464477539062500001")
	var got, want float32
	if err := errors.Join(fastjson.Unmarshal(justOverHalfway, &got), json.Unmarshal(justOverHalfway, &want)); err != nil {
		t.Fatal(err)
	}
	if math.Nextafter32(got, want) != want {
		t.Errorf("got %v, want %v or its neighbour", got, want)
	}
}

func TestRefusesToEncodeWhatTheStandardLibraryRefuses(t *testing.T) {
	cycle := &payment{}
	cycle.Refund = cycle
	for _, v := range []any{math.NaN(), math.Inf(1), float32(math.Inf(-1)), make(chan int), func() {}, 1i, map[[1]int]int{{}: 1}, cycle} {
		if doc, err := fastjson.Codec.Marshal(v); err == nil {
			t.Errorf("a %T was encoded, as %.50s", v, doc)
		}
	}
}

func TestFieldsNamesTheCauseAsParseDoes(t *testing.T) {
	for _, doc := range []string{`{"train":"a","input":{"a":}}`, `[]`, `"text"`, `null`, `{} {}`, ``} {
		_, want := job.Parse([]byte(doc))
		if _, err := fastjson.Fields([]byte(doc)); err == nil || err.Error() != want.Error() {
			t.Errorf("%q: got %v, want %v", doc, err, want)
		}
	}
}

func TestFieldsLeavesItsDocumentAsItWas(t *testing.T) {
	const original = `{"tr\u0061in": "a", "input": [1], "id": 2}`
	doc := []byte(original)
	fields, err := fastjson.Fields(doc)
	fields["input"] = append(fields["input"], '!')
	if err != nil || string(fields["input"]) != "[1]!" || string(doc) != original {
		t.Errorf("got %s and %v, from what is now %s", fields, err, doc)
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, doc := range hardCases {
		f.Add([]byte(doc))
	}
	for seed := range uint64(100) {
		f.Add([]byte(generator{rand.New(rand.NewPCG(seed, 1))}.payment(2)))
	}
	f.Fuzz(func(t *testing.T, doc []byte) {
		if err := disagreement(doc); err != nil {
			t.Error(err)
		}
	})
}
