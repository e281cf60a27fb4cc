package local_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamodbtypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	sfntypes "github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/local"
)

type fields = map[string]any

func TestAFunctionIsHeldToItsPolicies(t *testing.T) {
	r := start(t, local.Options{})
	key := fields{"pk": fields{"S": "p"}, "sk": fields{"S": "s"}}
	query := func(index string) fields {
		return fields{
			"TableName": r.Outputs["Table"], "IndexName": index,
			"KeyConditionExpression": "shelf = :s", "ExpressionAttributeValues": fields{":s": fields{"S": "a"}},
		}
	}
	batch := func(queue string) fields {
		return fields{"QueueUrl": r.Outputs[queue], "Entries": []fields{{"Id": "a", "MessageBody": "b"}}}
	}
	for _, c := range []struct {
		target string
		body   fields
		want   string
	}{
		{"DynamoDB_20120810.GetItem", fields{"TableName": r.Outputs["Table"], "Key": key}, "200 "},
		{"DynamoDB_20120810.PutItem", fields{"TableName": r.Outputs["Table"], "Item": key}, `400 {"__type":"AccessDeniedException"`},
		{"DynamoDB_20120810.Query", query("keys"), "200 "},
		{"DynamoDB_20120810.Query", query("titles"), "/index/titles because"},
		{"AmazonSQS.SendMessageBatch", batch("Unpolled"), "200 "},
		{"AmazonSQS.SendMessageBatch", batch("Dead"), "perform: sqs:SendMessage on"},
		{"AWSStepFunctions.SendTaskSuccess", fields{"taskToken": "t", "output": "1"}, "200 "},
		{"AWSStepFunctions.SendTaskFailure", fields{"taskToken": "t"}, "AccessDeniedException"},
	} {
		testkit.Mentions(t, ask[string](r, order{Do: "call", Target: c.target, Body: c.body}), c.want)
	}
	testkit.Mentions(t, ask[string](r, order{Do: "call", Path: "/2015-03-31/functions/Other/invocations"}), "403 ")
	testkit.Equal(t, "refusals logged", len(r.logged("Refused ")), 5)
	testkit.Equal(t, "depth", r.depth("Dead"), "0+0")
}

func TestInterceptCanDropAndRepeatCalls(t *testing.T) {
	calls := make(chan string, 10)
	r := start(t, local.Options{Intercept: func(call local.Call, w http.ResponseWriter, req *http.Request, serve http.Handler) {
		calls <- fmt.Sprintf("%s/%s/%s", call.Caller, call.Service, call.Operation)
		switch body := string(call.Body); {
		case strings.Contains(body, "drop"):
			panic(http.ErrAbortHandler)
		case strings.Contains(body, "repeat"):
			serve.ServeHTTP(httptest.NewRecorder(), req)
		}
		serve.ServeHTTP(w, req)
	}})
	r.send("Work", string(order{Do: "hide"}.json()), nil)
	testkit.Equal(t, "outside call", <-calls, "/sqs/SendMessage")
	testkit.Equal(t, "function's call", <-calls, "Probe/sqs/ChangeMessageVisibility")

	testkit.Equal(t, "dropped", errorOf(r.sendBatch("Unpolled", "drop")) != nil, true)
	r.send("Unpolled", "repeat", nil)
	testkit.Equal(t, "depth", r.depth("Unpolled"), "2+0")
}

func TestStacksDoNotSeeEachOther(t *testing.T) {
	r, other := start(t, local.Options{}), start(t, local.Options{})
	urls := testkit.Must(r.sqs.ListQueues(t.Context(), &sqs.ListQueuesInput{})).QueueUrls
	testkit.Equal(t, "queues", fmt.Sprint(urls), fmt.Sprint([]string{r.Outputs["Dead"], r.Outputs["Doomed"], r.Outputs["Unpolled"], r.Outputs["Work"]}))
	name := strings.TrimPrefix(r.Outputs["Work"], r.Endpoint+"/000000000000/")
	testkit.Equal(t, "URL", *testkit.Must(r.sqs.GetQueueUrl(t.Context(), &sqs.GetQueueUrlInput{QueueName: &name})).QueueUrl, r.Outputs["Work"])
	wantType[*sqstypes.QueueDoesNotExist](t, errorOf(other.sqs.GetQueueUrl(t.Context(), &sqs.GetQueueUrlInput{QueueName: &name})))
	wantType[*dynamodbtypes.ResourceNotFoundException](t, errorOf(other.dynamodb.DescribeTable(t.Context(), &dynamodb.DescribeTableInput{TableName: r.output("Table")})))

	takeNames := func() (queue, table error) {
		return errorOf(other.sqs.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name})),
			errorOf(other.dynamodb.CreateTable(t.Context(), &dynamodb.CreateTableInput{
				TableName:            r.output("Table"),
				KeySchema:            []dynamodbtypes.KeySchemaElement{{AttributeName: aws.String("id"), KeyType: "HASH"}},
				AttributeDefinitions: []dynamodbtypes.AttributeDefinition{{AttributeName: aws.String("id"), AttributeType: "S"}},
			}))
	}
	queue, table := takeNames()
	wantType[*sqstypes.QueueNameExists](t, queue)
	wantType[*dynamodbtypes.ResourceInUseException](t, table)
	testkit.Equal(t, "Close", r.Close(), nil)
	queue, table = takeNames()
	testkit.Equal(t, "the queue's name is free", queue, nil)
	testkit.Equal(t, "the table's name is free", table, nil)
}

func TestDescribeStacksGivesTheOutputs(t *testing.T) {
	r := start(t, local.Options{})
	client := cloudformation.NewFromConfig(r.config)
	got := map[string]string{}
	for _, output := range testkit.Must(client.DescribeStacks(t.Context(), &cloudformation.DescribeStacksInput{StackName: aws.String("shunt-local")})).Stacks[0].Outputs {
		got[*output.OutputKey] = *output.OutputValue
	}
	testkit.Equal(t, "outputs", fmt.Sprint(got), fmt.Sprint(r.Outputs))
	_, err := client.DescribeStacks(t.Context(), &cloudformation.DescribeStacksInput{StackName: aws.String("other")})
	testkit.Equal(t, "another name", codeOf(err), "ValidationError")
}

func TestTaskCallbacksAreCheckedThenLoggedOrForwarded(t *testing.T) {
	succeed := func(r *rig, output string) error {
		return errorOf(sfn.NewFromConfig(r.config).SendTaskSuccess(t.Context(), &sfn.SendTaskSuccessInput{TaskToken: aws.String("t"), Output: &output}))
	}
	r := start(t, local.Options{})
	testkit.Equal(t, "accepted", succeed(r, "{}"), nil)
	testkit.Equal(t, "logged", len(r.logged("SendTaskSuccess")), 1)
	wantType[*sfntypes.InvalidOutput](t, succeed(r, "{"))
	testkit.Equal(t, "large output", codeOf(succeed(r, strings.Repeat("1", 256<<10+1))), "ValidationException")
	_, err := sfn.NewFromConfig(r.config).SendTaskFailure(t.Context(), &sfn.SendTaskFailureInput{TaskToken: aws.String("t"), Error: aws.String(strings.Repeat("e", 257))})
	testkit.Equal(t, "long error", codeOf(err), "ValidationException")

	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		testkit.Mentions(t, string(testkit.Must(io.ReadAll(req.Body))), `"taskToken":"t"`)
		http.Error(w, `{"__type": "TaskTimedOut"}`, http.StatusBadRequest)
	}))
	defer backend.Close()
	wantType[*sfntypes.TaskTimedOut](t, succeed(start(t, local.Options{StepFunctions: backend.URL}), "{}"))
}

func TestTheEndpointServesNothingElse(t *testing.T) {
	r := start(t, local.Options{})
	for _, c := range []struct{ method, path, target, origin, want string }{
		{"POST", "/", "secretsmanager.ListSecrets", "", "does not serve this call"},
		{"PUT", "/bucket", "", "", "does not serve this call"},
		{"POST", "/2015-03-31/functions", "", "", "does not serve this call"},
		{"POST", "/", "DynamoDB_20120810.ExecuteStatement", "", "does not serve DynamoDB's"},
		{"POST", "/2015-03-31/functions/Probe/invocations", "", "http://localhost:3000", "web pages"},
	} {
		req := testkit.Must(http.NewRequest(c.method, r.Endpoint+c.path, strings.NewReader("{}")))
		req.Header.Set("X-Amz-Target", c.target)
		req.Header.Set("Origin", c.origin)
		resp, err := r.config.HTTPClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		testkit.Equal(t, "status class", resp.StatusCode/100, 4)
		testkit.Mentions(t, string(testkit.Must(io.ReadAll(resp.Body))), c.want)
		resp.Body.Close()
	}
}
