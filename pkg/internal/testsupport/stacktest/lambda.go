package stacktest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda/messages"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/smithy-go"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/worker"
)

// BoundQueue is a second queue that the invoker reads.
const BoundQueue = "bound"

const (
	visibility     = 450 * time.Second
	maxConcurrency = 20
)

func (s *Stack) serve(ctx context.Context, input any) (any, error) {
	var answer Answer
	var output any
	switch in := input.(type) {
	case *lambda.InvokeInput:
		out := &lambda.InvokeOutput{}
		var failed *messages.InvokeResponse_Error
		if out.Payload, failed = s.Invoke(*in.FunctionName, in.Payload); failed != nil {
			out.Payload, out.FunctionError = testkit.Must(json.Marshal(failed)), aws.String("Unhandled")
		}
		return out, nil
	case *sfn.SendTaskSuccessInput:
		answer, output = Answer{Token: *in.TaskToken, Output: *in.Output}, &sfn.SendTaskSuccessOutput{}
	case *sfn.SendTaskFailureInput:
		answer, output = Answer{Token: *in.TaskToken, Error: *in.Error, Cause: *in.Cause}, &sfn.SendTaskFailureOutput{}
	default:
		return s.Do(ctx, input)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers = append(s.answers, answer)
	return output, nil
}

// invokeAPI is Lambda's end of an Invoke on the wire.
type invokeAPI struct{ serve fakeaws.Client }

func (api invokeAPI) Do(r *http.Request) (*http.Response, error) {
	function := path.Base(path.Dir(r.URL.Path))
	output, err := api.serve(r.Context(), &lambda.InvokeInput{FunctionName: &function, Payload: testkit.Must(io.ReadAll(r.Body))})
	recorder := httptest.NewRecorder()
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		recorder.Header().Set(wire.ErrorTypeHeader, refusal.ErrorCode())
		recorder.WriteHeader(http.StatusBadGateway) // callers must go by the type
		return recorder.Result(), nil
	} else if err != nil {
		return nil, err
	}
	out := output.(*lambda.InvokeOutput)
	if out.FunctionError != nil {
		recorder.Header().Set(wire.FunctionErrorHeader, *out.FunctionError)
	}
	_, _ = recorder.Write(out.Payload)
	return recorder.Result(), nil
}

// Invoke calls a function, with its timeout. One that asks to exit is started afresh.
func (s *Stack) Invoke(function string, payload []byte) ([]byte, *messages.InvokeResponse_Error) {
	return s.InvokeWithin(s.timeout(function), function, payload)
}

// InvokeWithin is Invoke with less time, or more.
func (s *Stack) InvokeWithin(timeout time.Duration, function string, payload []byte) ([]byte, *messages.InvokeResponse_Error) {
	s.mu.Lock()
	handler, handlers := s.functions[function], s.handlers
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	output, err := handler.Invoke(lambdacontext.NewContext(ctx, &lambdacontext.LambdaContext{AwsRequestID: rand.Text()}), payload)
	if ctx.Err() != nil {
		s.t.Errorf("the %s ran into Lambda's timeout", function)
	}
	if err == nil {
		return output, nil
	}
	failed, ok := errors.AsType[messages.InvokeResponse_Error](err)
	if !ok {
		failed.Message = err.Error()
	}
	if failed.ShouldExit {
		s.Deploy(handlers...)
	}
	return nil, &failed
}

// RoundTrip serves the invoker's calls to a worker over HTTP.
func (s *Stack) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mu.Lock()
	w := s.functions["worker"].(*worker.Worker)
	s.mu.Unlock()
	recorder := httptest.NewRecorder()
	testkit.Must(w.HTTP(worker.Auth{Secret: secret})).ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

// Event returns messages as an event source mapping sends them.
func Event(batch ...queue.Message) []byte {
	const arn = "arn:aws:sqs:us-east-1:000000000000:"
	var event events.SQSEvent
	for _, m := range batch {
		record := events.SQSMessage{
			MessageId: m.ID, ReceiptHandle: m.Receipt, Body: string(m.Body), EventSource: "aws:sqs", EventSourceARN: arn + m.Queue,
			Attributes:        map[string]string{"ApproximateReceiveCount": strconv.Itoa(m.Receives), "SentTimestamp": strconv.FormatInt(m.SentAt.UnixMilli(), 10)},
			MessageAttributes: map[string]events.SQSMessageAttribute{},
		}
		if m.Source != m.Queue {
			record.Attributes["DeadLetterQueueSourceArn"] = arn + m.Source
		}
		for name, a := range m.Attributes {
			attribute := events.SQSMessageAttribute{DataType: a.Type, BinaryValue: a.Binary}
			if a.Binary == nil {
				attribute.StringValue = &a.String
			}
			record.MessageAttributes[name] = attribute
		}
		event.Records = append(event.Records, record)
	}
	return testkit.Must(json.Marshal(event))
}

// Deliver invokes a function with a batch, and deletes what it does not ask to keep.
func (s *Stack) Deliver(function string, batch ...queue.Message) {
	output, failed := s.Invoke(function, Event(batch...))
	if failed != nil {
		return
	}
	var response events.SQSEventResponse
	if err := json.Unmarshal(output, &response); err != nil {
		s.t.Errorf("the %s answered %q: %v", function, output, err)
	}
	for _, m := range batch {
		if !slices.Contains(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: m.ID}) {
			s.Delete(m.Queue, m.Receipt)
		}
	}
}

func (s *Stack) poll(ctx context.Context) {
	slots := make(chan struct{}, maxConcurrency)
	consumers := [][2]string{{fakeaws.JobQueue, "invoker"}, {BoundQueue, "invoker"}, {fakeaws.RedriveQueue, "deadletter"}}
	for wait := time.Hour; ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-s.Changed():
		case <-time.After(wait):
		}
		time.Sleep(time.Millisecond) // what a test sends at one moment comes in one batch
		wait = time.Hour
		for _, consumer := range consumers {
			slots <- struct{}{}
			batch := s.Receive(consumer[0], 10, visibility)
			s.running.Go(func() {
				defer func() { <-slots }()
				if len(batch) > 0 {
					s.Deliver(consumer[1], batch...)
				}
			})
			if at, ok := s.NextVisible(consumer[0]); ok {
				wait = min(wait, time.Until(at))
			}
		}
	}
}

func (s *Stack) schedule(ctx context.Context) {
	for tick := time.Tick(time.Minute); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		s.mu.Lock()
		due := s.reaping && s.functions != nil
		s.mu.Unlock()
		if due {
			s.running.Go(s.Reap)
		}
	}
}

// Reap runs the reaper once. As on a schedule, nobody hears whether it failed.
func (s *Stack) Reap() { _, _ = s.Invoke("reaper", []byte("{}")) }

// Skip lets a long time pass with the reaper switched off, which would otherwise run thousands of times.
func (s *Stack) Skip(d time.Duration) {
	set := func(reaping bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reaping = reaping
	}
	set(false)
	time.Sleep(d)
	set(true)
}
