package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shunt/shunt/cmd/bench/internal/order"
)

func TestOrdersAreTheSizeThatIsClaimed(t *testing.T) {
	for _, w := range []workload{smallJobs, largeJob} {
		if got := len(marshal(newOrder(w.bytes))); got < w.bytes-100 || got > w.bytes+100 {
			t.Errorf("got %d bytes, want %d", got, w.bytes)
		}
	}
}

func TestOnlyTheWholeWorkIsAccepted(t *testing.T) {
	b := batch{receipts: []order.Receipt{{OrderID: "a", TotalCents: 120, Tags: 2}}}
	stored := func(value string) call { return call{"PutItem", fmt.Appendf(nil, `{"Item":{"output":%s}}`, value)} }
	receipt := marshal(b.receipts[0])
	claim, invoke, query := stored(`{"S":"Running"}`), call{operation: "Invoke"}, call{operation: "Query"}
	asText, asBytes := stored(fmt.Sprintf(`{"S":%q}`, receipt)), stored(fmt.Sprintf(`{"B":%s}`, marshal(receipt)))
	asMap := call{"UpdateItem", []byte(`{"ExpressionAttributeValues":{":r":{"M":{"orderId":{"S":"a"},"totalCents":{"N":"120"},"tags":{"N":"2"}}}}}`)}
	wrong := call{"PutItem", bytes.Replace(asText.body, []byte("120"), []byte("121"), 1)}

	for name, c := range map[string]struct {
		calls           []call
		hasWorker, good bool
	}{
		"text":            {[]call{claim, asText}, false, true},
		"a map":           {[]call{claim, asMap}, false, true},
		"bytes":           {[]call{query, claim, invoke, asBytes}, true, true},
		"no claim":        {[]call{asText}, false, false},
		"no receipt":      {[]call{claim, claim}, false, false},
		"a wrong receipt": {[]call{claim, wrong}, false, false},
		"no Invoke":       {[]call{claim, asBytes}, true, false},
		"a read":          {[]call{{operation: "GetItem"}, claim, asText}, false, false},
	} {
		if err := b.verify(c.calls, c.hasWorker); (err == nil) != c.good {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFunctionOverItsLimitFailsTheRun(t *testing.T) {
	fits, over := footprint{"worker", "small jobs", 29.9, 30}, footprint{"invoker", "small jobs", 30.1, 30}
	if err := overLimit([]footprint{fits}); err != nil {
		t.Error(err)
	}
	if err := overLimit([]footprint{fits, over}); err == nil || !strings.Contains(err.Error(), "invoker, with small jobs: 30.1 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestTheReportSaysWhichTargetsAreMissed(t *testing.T) {
	var out strings.Builder
	err := report(&out, map[string]figures{
		powertools: {399, 400, 100, 100}, bare: {200, 800, 20, 20}, inProcess: {100, 200, 25, 20}, remote: {150, 400, 25, 25},
	}, nil, true)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for line := range strings.Lines(out.String()) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	for _, want := range []string{
		"peak memory 100.0 MiB 20.0 MiB 25.0 MiB 25.0 MiB",
		"CPU per job, 10 × 1 KB 1.9x 3.9x, SHORT of 4x 2.6x, meets 2x",
		"CPU per job, 100 KB 0.5x 2.0x, meets 2x 1.0x",
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("no line %q in\n%s", want, &out)
		}
	}
}

func TestAQuickRunGivesNoVerdict(t *testing.T) {
	var out strings.Builder
	err := report(&out, map[string]figures{powertools: {400, 400, 100, 100}, inProcess: {1, 1, 1, 1}}, nil, false)
	if text := out.String(); err != nil || !strings.Contains(text, "400.0 µs") || strings.Contains(text, "meets") {
		t.Errorf("got %v and\n%s", err, text)
	}
}
