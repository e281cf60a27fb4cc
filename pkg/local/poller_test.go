package local_test

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/local"
)

func (r *rig) awaitRecords(count int) []events.SQSMessage {
	r.t.Helper()
	var records []events.SQSMessage
	if err := json.Unmarshal([]byte("["+strings.Join(r.awaitLog("record ", count), ",")+"]"), &records); err != nil {
		r.t.Fatal(err)
	}
	return records
}

func (r *rig) awaitDepth(want string) {
	r.t.Helper()
	testkit.Eventually(r.t, "the queue's depth is "+want, func() bool { return r.depth("Work") == want })
}

func TestAMessageReachesTheFunctionAsAnSQSEvent(t *testing.T) {
	r := start(t, local.Options{})
	id := r.send("Work", "<é>", attributes{"text": text("v"), "bytes": {DataType: aws.String("Binary"), BinaryValue: []byte{0, 255}}})
	got := r.awaitRecords(1)[0]
	testkit.Equal(t, "id", got.MessageId, id)
	testkit.Equal(t, "body", got.Body, "<é>")
	testkit.Equal(t, "md5", got.Md5OfBody, fmt.Sprintf("%x", md5.Sum([]byte("<é>"))))
	testkit.Equal(t, "md5 of the attributes, as moto computes it", got.Md5OfMessageAttributes, "529ef292ffa2ce2f2010a02bdea5f565")
	testkit.Equal(t, "source", got.EventSource+" "+got.EventSourceARN, "aws:sqs "+r.Outputs["WorkArn"])
	testkit.Equal(t, "receives", got.Attributes["ApproximateReceiveCount"], "1")
	testkit.Equal(t, "text", *got.MessageAttributes["text"].StringValue, "v")
	testkit.Equal(t, "bytes", string(got.MessageAttributes["bytes"].BinaryValue), "\x00\xff")
	r.awaitDepth("0+0")
}

func TestARedrivenMessageKeepsItsIdentityAndNamesItsSource(t *testing.T) {
	r := start(t, local.Options{})
	id := r.send("Doomed", "a", attributes{"a": text("kept")})
	r.exhaust("Doomed", 1)
	got := r.awaitRecords(1)[0]
	testkit.Equal(t, "id", got.MessageId, id)
	testkit.Equal(t, "attribute", *got.MessageAttributes["a"].StringValue, "kept")
	testkit.Equal(t, "source", got.Attributes["DeadLetterQueueSourceArn"], r.Outputs["DoomedArn"])
	testkit.Equal(t, "receives", got.Attributes["ApproximateReceiveCount"], "2")
}

func TestTheResponseDecidesWhichMessagesAreDeleted(t *testing.T) {
	answer := func(text string) order { return order{Do: "answer", Text: text} }
	const whole = "the whole batch fails"
	for name, c := range map[string]struct {
		response string
		order    order
		want     string
	}{
		"a reported message stays": {"partial", order{Do: "report"}, "0+1"},
		"an empty list":            {"partial", answer(`{"batchItemFailures": []}`), "0+0"},
		"a null list":              {"partial", answer(`{"batchItemFailures": null}`), "0+0"},
		"null":                     {"partial", answer(`null`), "0+0"},
		"bad JSON":                 {"partial", answer(`{`), whole},
		"an empty id":              {"partial", answer(`{"batchItemFailures": [{"itemIdentifier": ""}]}`), whole},
		"an unknown id":            {"partial", answer(`{"batchItemFailures": [{"itemIdentifier": "x"}]}`), whole},
		"a report not asked for":   {"whole", order{Do: "report"}, "0+0"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, with("Response", c.response))
			testkit.Must(r.sendBatch("Work", "fine", string(c.order.json())))
			if c.want != whole {
				r.awaitDepth(c.want)
				return
			}
			r.awaitLog("A batch of 2 failed as a whole", 1)
			if depth := r.depth("Work"); depth == "0+0" || depth == "0+1" {
				t.Errorf("the depth is %s", depth)
			}
		})
	}
}

func TestACrashedBatchReturnsSoonExceptWhatTheFunctionHid(t *testing.T) {
	t.Parallel()
	r := start(t, local.Options{})
	testkit.Must(r.sendBatch("Work", string(order{Do: "hide"}.json()), string(order{Do: "exit"}.json())))
	for _, again := range r.awaitRecords(4)[2:] {
		testkit.Mentions(t, again.Body, "exit")
	}
}

func TestThePollerReceivesNoMoreThanItCanStart(t *testing.T) {
	for name, c := range map[string]struct {
		reserved string
		running  int
	}{"MaximumConcurrency": {"", 2}, "ReservedConcurrentExecutions": {"1", 1}} {
		t.Run(name, func(t *testing.T) {
			r := start(t, with("Reserved", c.reserved))
			wait, open := gate(t)
			for i := range c.running {
				r.send("Work", string(wait.json()), nil)
				r.awaitLog("waiting", i+1)
			}
			for range 8 {
				r.send("Work", strings.Repeat("x", 1<<20), nil)
			}
			testkit.Equal(t, "depth", r.depth("Work"), fmt.Sprint("8+", c.running))
			open()
			for _, record := range r.awaitRecords(8 + c.running) {
				testkit.Equal(t, "receives", record.Attributes["ApproximateReceiveCount"], "1")
			}
			// Five messages of 1 MiB fill an event of 6 MB.
			if sizes := strings.Join(r.logged("batch ")[c.running:], ""); sizes != "53" && sizes != "35" {
				t.Errorf("the batches had sizes %s", sizes)
			}
		})
	}
}
