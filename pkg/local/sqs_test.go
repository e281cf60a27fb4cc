package local_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/local"
)

type attributes = map[string]types.MessageAttributeValue

func text(value string) types.MessageAttributeValue {
	return types.MessageAttributeValue{DataType: aws.String("String"), StringValue: &value}
}

func (r *rig) send(queue, body string, attrs attributes) string {
	return *testkit.Must(r.sqs.SendMessage(r.t.Context(), &sqs.SendMessageInput{QueueUrl: r.output(queue), MessageBody: &body, MessageAttributes: attrs})).MessageId
}

func (r *rig) sendBatch(queue string, bodies ...string) (*sqs.SendMessageBatchOutput, error) {
	entries := []types.SendMessageBatchRequestEntry{}
	for i, body := range bodies {
		entries = append(entries, types.SendMessageBatchRequestEntry{Id: aws.String(fmt.Sprint(i)), MessageBody: &body})
	}
	return r.sqs.SendMessageBatch(r.t.Context(), &sqs.SendMessageBatchInput{QueueUrl: r.output(queue), Entries: entries})
}

// receive makes one long poll, which must find a message.
func (r *rig) receive(queue string) types.Message {
	r.t.Helper()
	reply := testkit.Must(r.sqs.ReceiveMessage(r.t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: r.output(queue), WaitTimeSeconds: 20,
		MessageAttributeNames: []string{"All"}, MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"},
	}))
	if len(reply.Messages) != 1 {
		r.t.Fatalf("received %d messages from %s", len(reply.Messages), queue)
	}
	return reply.Messages[0]
}

func (r *rig) hide(queue string, m types.Message, seconds int32) error {
	return errorOf(r.sqs.ChangeMessageVisibility(r.t.Context(), &sqs.ChangeMessageVisibilityInput{
		QueueUrl: r.output(queue), ReceiptHandle: m.ReceiptHandle, VisibilityTimeout: seconds,
	}))
}

// exhaust receives a message until it has no receives left, and once more so that it is redriven.
func (r *rig) exhaust(queue string, receives int) {
	for range receives {
		testkit.Equal(r.t, "handing back", r.hide(queue, r.receive(queue), 0), nil)
	}
	testkit.Equal(r.t, "left", len(testkit.Must(r.sqs.ReceiveMessage(r.t.Context(), &sqs.ReceiveMessageInput{QueueUrl: r.output(queue)})).Messages), 0)
}

// depth is "visible+in flight".
func (r *rig) depth(queue string) string {
	all := testkit.Must(r.sqs.GetQueueAttributes(r.t.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: r.output(queue), AttributeNames: []types.QueueAttributeName{"All"},
	})).Attributes
	return all["ApproximateNumberOfMessages"] + "+" + all["ApproximateNumberOfMessagesNotVisible"]
}

func TestSendRefusesWhatSQSRefuses(t *testing.T) {
	r := start(t, local.Options{})
	eleven := attributes{}
	for i := range 11 {
		eleven[fmt.Sprint("a", i)] = text("v")
	}
	const invalid = "InvalidParameterValue"
	for name, c := range map[string]struct {
		body  string
		attrs attributes
		delay int32
		want  string
	}{
		"exactly 1 MiB":                {body: strings.Repeat("x", 1<<20)},
		"tab, newline and astral text": {body: "\t\r\n\x7f🚂\uFFFD", attrs: attributes{"shunt.reason": text("é")}, delay: 900},
		"over 1 MiB":                   {body: strings.Repeat("x", 1<<20+1), want: invalid},
		"over 1 MiB with an attribute": {body: strings.Repeat("x", 1<<20-7), attrs: attributes{"a": text("v")}, want: invalid},
		"no body":                      {want: "MissingParameter"},
		"NUL":                          {body: "a\x00", want: "InvalidMessageContents"},
		"U+FFFF":                       {body: "a\uFFFF", want: "InvalidMessageContents"},
		"a control in an attribute":    {body: "a", attrs: attributes{"a": text("\x01")}, want: invalid},
		"eleven attributes":            {body: "a", attrs: eleven, want: invalid},
		"an empty attribute":           {body: "a", attrs: attributes{"a": text("")}, want: invalid},
		"a reserved name":              {body: "a", attrs: attributes{"AWS.a": text("v")}, want: invalid},
		"two periods in a name":        {body: "a", attrs: attributes{"a..b": text("v")}, want: invalid},
		"a delay of 901 s":             {body: "a", delay: 901, want: invalid},
	} {
		_, err := r.sqs.SendMessage(t.Context(), &sqs.SendMessageInput{
			QueueUrl: r.output("Unpolled"), MessageBody: &c.body, MessageAttributes: c.attrs, DelaySeconds: c.delay,
		})
		testkit.Equal(t, name, codeOf(err), c.want)
	}
	testkit.Equal(t, "depth", r.depth("Unpolled"), "1+0")
}

func TestABatchFailsWholeOrByEntryAsOnSQS(t *testing.T) {
	r := start(t, local.Options{})
	half := strings.Repeat("x", 1<<19)
	wantType[*types.EmptyBatchRequest](t, errorOf(r.sendBatch("Unpolled")))
	wantType[*types.TooManyEntriesInBatchRequest](t, errorOf(r.sendBatch("Unpolled", strings.Split("abcdefghijk", "")...)))
	wantType[*types.BatchRequestTooLong](t, errorOf(r.sendBatch("Unpolled", half, half, "x")))
	twin := types.DeleteMessageBatchRequestEntry{Id: aws.String("a"), ReceiptHandle: aws.String("h")}
	wantType[*types.BatchEntryIdsNotDistinct](t, errorOf(r.sqs.DeleteMessageBatch(t.Context(), &sqs.DeleteMessageBatchInput{
		QueueUrl: r.output("Unpolled"), Entries: []types.DeleteMessageBatchRequestEntry{twin, twin},
	})))

	reply := testkit.Must(r.sendBatch("Unpolled", "good", "bad\x00"))
	if len(reply.Successful) != 1 || len(reply.Failed) != 1 || *reply.Failed[0].Id != "1" || !reply.Failed[0].SenderFault {
		t.Errorf("got %+v", reply)
	}
	testkit.Equal(t, "depth", r.depth("Unpolled"), "1+0")
}

func TestVisibilityEndsTwelveHoursAfterTheReceive(t *testing.T) {
	r := start(t, local.Options{})
	r.send("Unpolled", "a", nil)
	m := r.receive("Unpolled")
	for seconds, want := range map[int32]string{-1: "InvalidParameterValue", 43200: "InvalidParameterValue", 43000: ""} {
		testkit.Equal(t, fmt.Sprint(seconds), codeOf(r.hide("Unpolled", m, seconds)), want)
	}
}

func TestDeletingWithAStaleHandleDoesNothing(t *testing.T) {
	r := start(t, local.Options{})
	remove := func(handle *string) error {
		return errorOf(r.sqs.DeleteMessage(t.Context(), &sqs.DeleteMessageInput{QueueUrl: r.output("Unpolled"), ReceiptHandle: handle}))
	}
	r.send("Unpolled", "a", nil)
	stale := r.receive("Unpolled")
	testkit.Equal(t, "handing back", r.hide("Unpolled", stale, 0), nil)
	testkit.Equal(t, "depth once handed back", r.depth("Unpolled"), "1+0")
	fresh := r.receive("Unpolled")
	testkit.Equal(t, "stale", remove(stale.ReceiptHandle), nil)
	testkit.Equal(t, "depth", r.depth("Unpolled"), "0+1")
	wantType[*types.ReceiptHandleIsInvalid](t, remove(aws.String("nonsense")))
	testkit.Equal(t, "fresh", remove(fresh.ReceiptHandle), nil)
	testkit.Equal(t, "depth", r.depth("Unpolled"), "0+0")
}

func TestALongPollWakesWhenADelayOrAVisibilityEnds(t *testing.T) {
	t.Parallel()
	r := start(t, local.Options{})
	testkit.Must(r.sqs.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: r.output("Unpolled"), MessageBody: aws.String("a"), DelaySeconds: 1}))
	testkit.Equal(t, "hiding", r.hide("Unpolled", r.receive("Unpolled"), 1), nil)
	testkit.Equal(t, "receives", r.receive("Unpolled").Attributes["ApproximateReceiveCount"], "2")
}

func TestAReceiverGetsOnlyTheAttributesThatItAsksFor(t *testing.T) {
	r := start(t, local.Options{})
	r.send("Unpolled", "a", attributes{"shunt.reason": text("v"), "other": text("v")})
	m := testkit.Must(r.sqs.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: r.output("Unpolled"), MessageAttributeNames: []string{"shunt.*"}})).Messages[0]
	if len(m.Attributes) != 0 || len(m.MessageAttributes) != 1 || m.MessageAttributes["shunt.reason"].StringValue == nil {
		t.Errorf("got %v and %v", m.Attributes, m.MessageAttributes)
	}
}

func TestAMoveTaskReturnsDeadLetters(t *testing.T) {
	r := start(t, local.Options{})
	move := func(destination *string) types.ListMessageMoveTasksResultEntry {
		testkit.Must(r.sqs.StartMessageMoveTask(t.Context(), &sqs.StartMessageMoveTaskInput{SourceArn: r.output("DeadArn"), DestinationArn: destination}))
		var task types.ListMessageMoveTasksResultEntry
		testkit.Eventually(t, "the task ends", func() bool {
			task = testkit.Must(r.sqs.ListMessageMoveTasks(t.Context(), &sqs.ListMessageMoveTasksInput{SourceArn: r.output("DeadArn")})).Results[0]
			return *task.Status != "RUNNING"
		})
		return task
	}
	id := r.send("Unpolled", "moved", attributes{"a": text("kept")})
	r.exhaust("Unpolled", 2)
	testkit.Equal(t, "back to its source", move(nil).ApproximateNumberOfMessagesMoved, 1)
	m := r.receive("Unpolled")
	if *m.MessageId == id || *m.Body != "moved" || *m.MessageAttributes["a"].StringValue != "kept" {
		t.Errorf("got %+v", m)
	}

	r.send("Dead", "sent", nil)
	testkit.Equal(t, "with no source", aws.ToString(move(nil).FailureReason), "CouldNotDetermineMessageSource")
	testkit.Equal(t, "with a destination", *move(r.output("UnpolledArn")).Status, "COMPLETED")
	testkit.Equal(t, "body", *r.receive("Unpolled").Body, "sent")
	testkit.Equal(t, "depth", r.depth("Dead"), "0+0")

	_, err := r.sqs.StartMessageMoveTask(t.Context(), &sqs.StartMessageMoveTaskInput{SourceArn: r.output("UnpolledArn")})
	testkit.Equal(t, "from a queue that is no DLQ", codeOf(err), "InvalidParameterValue")
}
