package invoker_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/go-cmp/cmp"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/testsupport/awkward"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

func TestAnUnreadableMessageDiesAtOnceWithItsBodyAndTheCause(t *testing.T) {
	for body, cause := range map[string]string{
		`hello`:                                "not JSON",
		`{"train": "t", "input": {`:            "not JSON",
		`[1, 2]`:                               "not a JSON object",
		`null`:                                 `"train" is missing`,
		`{"input": 1}`:                         `"train" is missing`,
		`{"train": "t", "id": "mine"}`:         `"input" is missing`,
		`{"train": "t", "input": 1, "id": {}}`: `"id" must be a string or a number`,
		`{"train":"t","input":1,"at":"tomorrow"}`:                  `"at" must be a time with its zone`,
		`{"train":"t","input":1,"at":"2030-01-05T09:00:00+24:00"}`: `"at" must be`,
		`{"shuntRef": 7}`:                          `"shuntRef" must be`,
		`{"shuntRef":{"id":"no","generation": 1}}`: `job "no", which is not in the table`,
	} {
		remote(t, func(t *testing.T, s *stack) {
			s.Deploy(script("t", defaults))
			j := s.Expect(s.SendBody(body), job.FatalError, 0)
			testkit.Mentions(t, s.Letter(j.ID).Message, cause)
			testkit.Equal(t, "the letter's body", string(s.Letter(j.ID).SQS.Body), body)
			testkit.Equal(t, "the stored body", j.Body, body)

			testkit.Must(s.Admin.Requeue(t.Context(), j.ID, admin.RequeueOptions{Inspected: true}))
			testkit.Mentions(t, s.Expect(j.ID, job.FatalError, 0).Message, cause)
			s.Expect(s.Enqueue("t", "1", job.WithID("mine")), job.Succeeded, 1)
		})
	}
}

func TestAJobThatIsDeliveredTwiceRunsOnce(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Train("t", defaults, func(ctx context.Context) error { return stacktest.Sleep(ctx, 20*time.Second) }))
		s.SendBody(`{"train":"t","id":1042,"input":{"a":1,"b":[1.50,"é"]}}`)
		s.SendBody(`{"train":"t","id":"1042","input":{"a":1,"b":[1.50,"é"]}}`)
		time.Sleep(10 * time.Second)
		testkit.Equal(t, "messages kept while it runs", len(s.Messages(fakeaws.JobQueue)), 2)
		s.Expect("1042", job.Succeeded, 1)
		s.SendBody("\ufeff{ \"input\": { \"b\": [15e-1, \"\\u00e9\"],\r\n \"a\": 1 }, \"id\": 1042, \"train\": \"t\", \"other\": true }")
		time.Sleep(5 * time.Minute)
		s.Expect("1042", job.Succeeded, 1)
		testkit.Equal(t, "messages left", len(s.Messages(fakeaws.JobQueue))+len(s.Messages(fakeaws.DeadLetterQueue)), 0)
	})
}

func TestAnIDThatIsTakenKillsOnlyTheSecondMessage(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults), script("u", defaults))
		first := s.Expect(s.Enqueue("t", "1", job.WithID("a")), job.Succeeded, 1)
		for _, body := range []string{`{"train":"t","id":"a","input":2}`, `{"train":"u","id":"a","input":1}`} {
			testkit.Mentions(t, s.Expect(s.SendBody(body), job.FatalError, 0).Message, `"a" belongs to a job with another train or input`)
		}
		testkit.Equal(t, "changes to the first job", cmp.Diff(first, s.Job("a")), "")
	})
}

func TestAnIDIsFreeAgainOnceItsJobHasExpired(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults, errTransient, nil), script("u", defaults))
		s.Expect(s.Enqueue("t", "1", job.WithID("a")), job.Succeeded, 2)
		s.Skip(15 * 24 * time.Hour) // DynamoDB has not deleted it yet
		testkit.Equal(t, "history", history(s.Expect(s.Enqueue("u", "2", job.WithID("a")), job.Succeeded, 3)), "Succeeded")
	})
}

func TestAnyIDNamesItsJobEverywhere(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults, errPermanent, nil))
		for _, id := range awkward.Strings {
			if id != "" && len(id) <= job.MaxIDBytes && utf8.ValidString(id) {
				s.Expect(s.Enqueue("t", "1", job.WithID(id)), job.FatalError, 1)
				testkit.Must(s.Admin.Requeue(t.Context(), id, admin.RequeueOptions{Inspected: true}))
				s.Expect(id, job.Succeeded, 2)
			}
		}
	})
}

func TestNumbersAndTextAreNeitherRoundedNorEscaped(t *testing.T) {
	const input = `[9007199254740993,123456789012345.678901234567890,"<a&b>"]`
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(train.Define[any, any]("t", train.Policy{KeepInput: true}).Handle(func(_ context.Context, in any) (any, error) { return in, nil }))
		j := s.Expect(s.Enqueue("t", input), job.Succeeded, 1)
		testkit.Equal(t, "input", string(j.Input), input)
		testkit.Equal(t, "output", string(j.Output), input)
	})
}

func TestAMessageOfTheLargestSizeIsStampedStoredAndRequeued(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults, errPermanent, nil))
		input := quoted(job.MaxQueuedBytes - len(`{"train":"t","input":}`))
		j := s.Expect(s.SendBody(`{"train":"t","input":`+input+`}`), job.FatalError, 1)
		testkit.Equal(t, "the letter's body", string(s.Letter(j.ID).SQS.Body), `{"shuntRef":{"id":"`+j.ID+`","generation":1}}`)
		testkit.Equal(t, "input", string(j.Input), input)
		testkit.Must(s.Admin.Requeue(t.Context(), j.ID, admin.RequeueOptions{Inspected: true}))
		testkit.Equal(t, "output", string(s.Expect(j.ID, job.Succeeded, 2).Output), input)
	})
}

func TestAMessageWithTenAttributesKeepsThoseThatFit(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults, errPermanent, nil))
		attributes := queue.Attributes{"a0": {Type: "Binary", Binary: []byte{0, 255}}}
		for i := 1; i < 10; i++ {
			attributes[fmt.Sprint("a", i)] = queue.Attribute{Type: "Number.int", String: fmt.Sprint(i)}
		}
		const body = "{ \"train\": \"t\",\r\n  \"input\": \"\\u00e9\" }\n"
		id := s.Expect(s.Send(fakeaws.JobQueue, queue.Message{Body: []byte(body), Attributes: attributes}), job.FatalError, 1).ID
		letter := s.Letter(id).SQS
		testkit.Equal(t, "body", string(letter.Body), body)
		kept, fitting := maps.Clone(letter.Attributes), maps.Clone(attributes)
		maps.DeleteFunc(kept, func(name string, _ queue.Attribute) bool { return strings.HasPrefix(name, "shunt.") })
		maps.DeleteFunc(fitting, func(name string, _ queue.Attribute) bool { return name >= "a8" })
		testkit.Equal(t, "attributes", cmp.Diff(fitting, kept), "")
		stored := s.Item(fakeaws.Item{"pk": &types.AttributeValueMemberS{Value: "job#" + id}, "sk": &types.AttributeValueMemberS{Value: "job"}})
		testkit.Mentions(t, string(stored["original"].(*types.AttributeValueMemberB).Value), `"a9"`)
		testkit.Must(s.Admin.Requeue(t.Context(), id, admin.RequeueOptions{Inspected: true}))
		s.Expect(id, job.Succeeded, 2)
	})
}

func TestAnOutputOfTwoMegabytesIsReadableWhole(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		output := strings.Repeat("é", 1_000_000)
		s.Deploy(train.Define[int, string]("t", defaults).Handle(func(context.Context, int) (string, error) { return output, nil }))
		testkit.Equal(t, "output", string(s.Expect(s.Enqueue("t", "1"), job.Succeeded, 1).Output), `"`+output+`"`)
	})
}

func TestAFinishedJobExpiresWithItsSideItemsAndADeadOneNever(t *testing.T) {
	eachMode(t, func(t *testing.T, s *stack) {
		s.Env["SHUNT_RETENTION_DAYS"] = "3"
		saves := func(errs ...error) func(context.Context) error {
			return func(ctx context.Context) error {
				_, _ = train.Checkpoint(ctx, "c", func(context.Context, int) (int, error) { return 1, nil }, 0)
				return errs[train.Attempt(ctx)-1]
			}
		}
		s.Deploy(stacktest.Train("at once", defaults, saves(nil)), stacktest.Train("retried", defaults, saves(errPlain, nil)),
			stacktest.Train("dead", defaults, saves(errPermanent)))
		for name, items := range map[string]int{"at once": 3, "retried": 6, "dead": 5} {
			j := s.Finish(s.Enqueue(name, quoted(500_000)))
			want := fmt.Sprint(j.UpdatedAt.Add(72 * time.Hour).Unix())
			if j.State == job.Dead {
				want = ""
			}
			partition := s.Items("job#" + j.ID)
			testkit.Equal(t, name+": enough items", len(partition) >= items, true)
			for _, it := range partition {
				testkit.Equal(t, name+": expiry of "+it.Text("sk"), it.Text("expires"), want)
			}
		}
		testkit.Equal(t, "due entries left", s.DueEntries(), 0)
	})
}

func TestAFIFOQueueIsRefusedAndNothingIsDeleted(t *testing.T) {
	remote(t, func(t *testing.T, s *stack) {
		s.Deploy(script("t", defaults))
		for _, function := range []string{"invoker", "deadletter"} {
			output, failed := s.Invoke(function, stacktest.Event(queue.Message{ID: "m", Queue: "jobs.fifo", Body: []byte(`{"train":"t","input":1}`)}))
			if failed == nil {
				t.Fatalf("the %s answered %s", function, output)
			}
			testkit.Mentions(t, failed.Message, "jobs.fifo", "FIFO queues are not supported")
		}
		testkit.Equal(t, "calls", len(s.TakeUsage().Calls), 0)
	})
}

func TestABoundQueueTakesExistingProducersBodies(t *testing.T) {
	for binding, c := range map[string]struct{ body, id, foreign string }{
		"bound=t":                             {`{"train": 1}`, "", "text"},
		"arn:aws:sqs:us-east-1:0:bound=t,sns": {`{"Type":"Notification","MessageId":"m-1","Message":"{\"train\": 1}"}`, "m-1", `{"train": 1}`},
		"bound = t, eventbridge, e/":          {`{"id":"e-1","source":"shop","detail":{"train": 1}}`, "e/e-1", `{"detail": 1}`},
	} {
		eachMode(t, func(t *testing.T, s *stack) {
			s.Env["SHUNT_BINDINGS"] = binding
			s.Deploy(script("t", defaults, errTransient, errPermanent, nil))
			id := s.Send(stacktest.BoundQueue, queue.Message{Body: []byte(c.body)})
			if c.id != "" {
				id = c.id
			}
			j := s.Expect(id, job.FatalError, 2)
			testkit.Equal(t, "the retry came from the bound queue in time", j.Attempts[1].StartedAt.Sub(j.CreatedAt) < 4*time.Second, true)
			testkit.Equal(t, "the letter's body", string(s.Letter(id).SQS.Body), c.body)
			testkit.Must(s.Admin.Requeue(t.Context(), id, admin.RequeueOptions{Inspected: true}))
			testkit.Equal(t, "output", string(s.Expect(id, job.Succeeded, 3).Output), `{"train":1}`)

			s.Expect(s.Send(stacktest.BoundQueue, queue.Message{Body: []byte(c.foreign)}), job.FatalError, 0)
			s.Send(stacktest.BoundQueue, queue.Ref{ID: id, Generation: 2}.Message())
			time.Sleep(time.Second)
			testkit.Equal(t, "messages left", len(s.Messages(stacktest.BoundQueue)), 0)
			testkit.Equal(t, "jobs", len(testkit.Must(s.Admin.Page(t.Context(), admin.Filter{}, "", 0)).Jobs), 2)
		})
	}
}
