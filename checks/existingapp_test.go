package checks

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"go.yaml.in/yaml/v3"

	"github.com/shunt/shunt/examples/app/trains"
	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/local"
)

const appPage, workersPage, producersPage = "existing-apps.md", "workers.md", "producers.md"

// existingApp is a template before Shunt. Operator stands for a person: it never runs, and only has their policy.
const existingApp = `
AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Resources:
  SignupTopic:
    Type: AWS::SNS::Topic
  Operator:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: none}
    Properties: {CodeUri: ., Handler: bootstrap, Runtime: provided.al2023, Policies: [!Ref OperatorPolicy]}
`

// assemble does what the pages tell their reader to: it merges each fragment into the template, in order.
func assemble(t *testing.T) string {
	t.Helper()
	var whole yaml.Node
	for i, fragment := range slices.Concat([]string{existingApp}, codeBlocks(t, appPage, "yaml"), codeBlocks(t, workersPage, "yaml")) {
		var doc yaml.Node
		if err := yaml.Unmarshal([]byte(fragment), &doc); err != nil {
			t.Fatalf("%v in\n%s", err, fragment)
		} else if i == 0 {
			whole = doc
		} else {
			merge(whole.Content[0], doc.Content[0])
		}
	}
	return writeFile(t, "template.yaml", testkit.Must(yaml.Marshal(&whole)))
}

// merge joins mappings by key, and lists end to end.
func merge(into, from *yaml.Node) {
	if from.Kind != yaml.MappingNode {
		into.Content = append(into.Content, from.Content...)
		return
	}
	values := map[string]*yaml.Node{}
	for i := 0; i < len(into.Content); i += 2 {
		values[into.Content[i].Value] = into.Content[i+1]
	}
	for i := 0; i < len(from.Content); i += 2 {
		if value := values[from.Content[i].Value]; value != nil {
			merge(value, from.Content[i+1])
		} else {
			into.Content = append(into.Content, from.Content[i:i+2]...)
		}
	}
}

var buildApp sync.Once

// startApp runs the assembled template on the programs of examples/app.
func startApp(t *testing.T, env map[string]string) stack {
	t.Helper()
	programs := maps.Clone(testkit.Must(binaries()))
	maps.Copy(programs, map[string]string{
		"WorkerFunction": appProgram(t, "worker"), "InvokerFunction": appProgram(t, "invoker"), "PaymentsFunction": appProgram(t, "payments"),
	})
	all := map[string]string{"SHUNT_TIMINGS": "short"}
	maps.Copy(all, env)
	return startStack(t, local.Options{Template: assemble(t), Binaries: programs, Env: all})
}

func appProgram(t *testing.T, name string) string {
	t.Helper()
	dir := filepath.Join(scratch, "app") + string(os.PathSeparator)
	buildApp.Do(func() {
		run(t, append(os.Environ(), "CGO_ENABLED=0"), "go", "build", "-C", "..", "-trimpath", "-buildvcs=false", "-o", dir, "./examples/app/...")
	})
	return dir + name
}

func (s stack) send(t *testing.T, queueURL string, body []byte) {
	t.Helper()
	testkit.Must(sqs.NewFromConfig(s.AWS()).SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: &queueURL, MessageBody: aws.String(string(body))}))
}

func (s stack) charge(t *testing.T, id string, cents int64) {
	t.Helper()
	s.send(t, s.Outputs["QueueUrl"], testkit.Must(trains.Charge.Job(trains.Payment{Cents: cents}, job.WithID(id)).Encode()))
}

func TestFragmentsMakeAValidTemplate(t *testing.T) {
	t.Parallel()
	lint(t, assemble(t))
}

func TestFragmentsRunJobsUnderTheirOwnPolicies(t *testing.T) {
	t.Parallel()
	s := startApp(t, nil)
	// The page adds no output for the redrive queue, so it is named as the job queue is.
	redriveQueue := strings.Replace(s.Outputs["QueueUrl"], "JobQueue", "RedriveQueue", 1)
	notification := func(id string, cents int64) []byte {
		message := string(testkit.Must(json.Marshal(trains.Signup{User: "u1", Cents: cents})))
		return testkit.Must(json.Marshal(map[string]string{"Type": "Notification", "MessageId": id, "Message": message}))
	}

	t.Run("a job runs in the second worker, which saves its checkpoint", func(t *testing.T) {
		s.charge(t, "charge", 500)
		if j := s.await(t, "charge", job.Succeeded); len(j.Checkpoints) != 1 {
			t.Errorf("the checkpoints are %v", j.Checkpoints)
		}
	})
	t.Run("an SNS notification is a job whose train calls another worker", func(t *testing.T) {
		s.send(t, s.Outputs["SignupQueueUrl"], notification("good", 500))
		if j := s.await(t, "signup-good", job.Succeeded); j.Train != "users.subscribe" || !strings.Contains(string(j.Output), "ch_") {
			t.Errorf("got %s from %s", j.Output, j.Train)
		}
	})
	t.Run("the page's notification, written by hand, is a job", func(t *testing.T) {
		testkit.NeedTools(t, "aws")
		env := append(testkit.Confined(t, s.Endpoint), "SIGNUP_QUEUE_URL="+s.Outputs["SignupQueueUrl"])
		run(t, env, "sh", "-ec", codeBlocks(t, appPage, "sh")[0])
		s.await(t, "signup-m1", job.Succeeded)
	})
	t.Run("the called worker's class decides", func(t *testing.T) {
		s.send(t, s.Outputs["SignupQueueUrl"], notification("free", 0))
		if j := s.await(t, "signup-free", job.Dead); j.Reason != job.FatalError {
			t.Errorf("it died as %s", j.Reason)
		}
	})
	t.Run("a redriven message is stamped", func(t *testing.T) {
		s.send(t, redriveQueue, testkit.Must(trains.Charge.Job(trains.Payment{Cents: 1}, job.WithID("redriven")).Encode()))
		s.await(t, "redriven", job.Dead)
	})
	t.Run("an operator can recover and inspect", func(t *testing.T) {
		config := s.AWS()
		config.Credentials = credentials.NewStaticCredentialsProvider(accessKey("Operator"), "local", "")
		operator := testkit.Must(admin.New(admin.Config{Stack: testkit.Must(admin.StackOf(s.Outputs)), AWS: config}))
		operate(t.Context(), operator)
		s.await(t, "redriven", job.Succeeded)
		s.await(t, "later", job.Succeeded)
		testkit.Eventually(t, "the reaper has cleared the dead letters", func() bool {
			queue := testkit.Must(sqs.NewFromConfig(s.AWS()).GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{
				QueueUrl: aws.String(s.Outputs["DeadLetterQueueUrl"]), AttributeNames: []types.QueueAttributeName{"All"},
			})).Attributes
			return queue["ApproximateNumberOfMessages"] == "0" && queue["ApproximateNumberOfMessagesNotVisible"] == "0"
		})
		testkit.Must(operator.Submit(t.Context(), trains.Charge.Job(trains.Payment{Cents: 1}, job.WithID("never"), job.At(time.Now().Add(time.Hour)))))
		testkit.Must(operator.Cancel(t.Context(), "never"))
	})

	if log := s.log.String(); strings.Contains(log, "is not authorized") {
		t.Errorf("a policy lacks something:\n%s", log)
	}
}

func operate(ctx context.Context, operator *admin.Client) {
	testkit.Must(operator.Overview(ctx, admin.Window{}))
	testkit.Must(operator.Triage(ctx, admin.Filter{}))
	testkit.Must(operator.Get(ctx, "charge"))
	testkit.Must(operator.Pause(ctx, "users.subscribe"))
	testkit.Must(operator.Resume(ctx, "users.subscribe"))
	testkit.Must(operator.Discard(ctx, "signup-free", 0))
	testkit.Must(operator.Requeue(ctx, "redriven", admin.RequeueOptions{}))
	testkit.Must(operator.Submit(ctx, trains.Charge.Job(trains.Payment{Cents: 1}, job.WithID("later"), job.At(time.Now().Add(time.Second)))))
}

func TestInvokerCallsAWorkerOverHTTP(t *testing.T) {
	t.Parallel()
	const secret = "a secret of the test's own"
	addr := testkit.FreeAddr()
	s := startApp(t, map[string]string{"SHUNT_WORKER_PAYMENTS": "http://" + addr, "SHUNT_WORKER_PAYMENTS_SECRET": secret})
	env := append(testkit.Confined(t, s.Endpoint), "ADDR="+addr, "WORKER_SECRET="+secret, "SHUNT_TABLE="+s.Outputs["Table"])
	log := testkit.Serve(t, addr, env, appProgram(t, "httpworker"))

	s.charge(t, "paid", 500)
	s.charge(t, "refused", 0)
	s.await(t, "paid", job.Succeeded)
	if j := s.await(t, "refused", job.Dead); j.Reason != job.FatalError {
		t.Errorf("it died as %s, so its class was not carried", j.Reason)
	}
	testkit.Eventually(t, "the server has logged the job", func() bool { return strings.Contains(log.String(), `"jobId":"paid"`) })
}
