package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/clock"
	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/engine"
	"github.com/shunt/shunt/pkg/internal/envelope"
	"github.com/shunt/shunt/pkg/internal/host"
	"github.com/shunt/shunt/pkg/internal/hosting"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/store"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/golden"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// snapshot is all that a stack has stored. Its items are in DynamoDB's JSON, but with binary values as text.
type snapshot struct {
	Items         []map[string]map[string]string
	Jobs, Letters []stored
}

type stored struct {
	Body       string
	Attributes queue.Attributes `json:",omitempty"`
}

var long = `"` + strings.Repeat("x", 4100) + `"`

func charge(ctx context.Context, _ json.RawMessage) (string, error) {
	return train.IdempotencyKey(ctx), nil
}

// pay is the train of the jobs in the snapshot. Until it is mended, all but one fail.
func pay(mended bool) train.Handler {
	return train.Define[json.RawMessage, string]("pay", train.Policy{Attempts: 2}).Handle(func(ctx context.Context, in json.RawMessage) (string, error) {
		if train.JobID(ctx) == "succeeded" {
			return "done", nil
		}
		key, err := train.Checkpoint(ctx, "charge", charge, in)
		if mended || err != nil {
			return key + " " + string(in), err
		}
		verdict := failure.Verdict{Class: failure.Permanent}
		if train.JobID(ctx) == "waiting" {
			verdict = failure.Verdict{Class: failure.Transient, Throttled: true, RetryAfter: time.Hour}
		}
		return "", train.Parallel(ctx, "notify", train.Branch("mail", func(context.Context, int) (int, error) {
			return 0, verdict.Mark(errors.New("refused"))
		}, 0, nil))
	})
}

func TestWhatIsStoredKeepsItsFormat(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		ctx, cloud := t.Context(), fakeaws.New(time.Now, 20)
		api := fakeaws.Client(cloud.Do)
		// With nothing random, the file changes only when the format does.
		table := &store.Store{API: api, Timings: decide.StandardTimings, Random: func() uint64 { return 1 << 40 }}
		e := &engine.Engine{
			Store: table, Clock: clock.System{}, Logger: slog.New(slog.DiscardHandler), MaxReceives: 20,
			Jobs: queue.Queue{API: api, URL: fakeaws.JobQueue}, DeadLetters: queue.Queue{API: api, URL: fakeaws.DeadLetterQueue},
			Trains: train.NewSet(pay(false)), Bindings: map[string]envelope.Binding{"topic": {Train: "pay", Envelope: envelope.SNS}},
			Routes: map[string]engine.Route{"": {Runner: testkit.Must(hosting.New(host.Config{}, table, []train.Handler{pay(false)})), Timeout: time.Minute}},
		}
		ctx, weigh := e.Weigh(ctx)
		for _, m := range []queue.Message{
			{Body: []byte(`{"train":"pay","id":"succeeded","input":1}`)},
			{Body: []byte(`{"train":"pay","id":"waiting","input":` + long + `,"taskToken":"token"}`)},
			{Body: []byte(`{"train":"pay","id":"requeued","input":3}`)},
			{Body: []byte(`{"Type":"Notification","MessageId":"dead","Message":"4"}`), Source: "topic", Attributes: queue.Attributes{"trace": {Type: "String", String: "7"}}},
		} {
			e.Deliver(ctx, m)
		}
		weigh()
		testkit.Must(e.Requeue(ctx, "requeued", decide.Revival{Inspected: true, Input: []byte("33")}, "operator", "inspected"))
		testkit.Must(e.Cancel(ctx, "unwanted", "operator"))
		testkit.Must(e.SetHold(ctx, decide.PauseOf("other"), true, "pause", "operator"))

		golden.Check(t, "format-1.json", testkit.Must(json.MarshalIndent(take(cloud), "", " ")))
	})
}

func take(cloud *fakeaws.Cloud) (s snapshot) {
	for _, pk := range []string{"job#succeeded", "job#waiting", "job#requeued", "job#dead", "job#unwanted", "control"} {
		for _, it := range cloud.Items(pk) {
			plain := map[string]map[string]string{}
			for name, value := range it {
				switch v := value.(type) {
				case *types.AttributeValueMemberB:
					plain[name] = map[string]string{"B": string(v.Value)}
				case *types.AttributeValueMemberN:
					plain[name] = map[string]string{"N": v.Value}
				default:
					plain[name] = map[string]string{"S": it.Text(name)}
				}
			}
			s.Items = append(s.Items, plain)
		}
	}
	for name, into := range map[string]*[]stored{fakeaws.JobQueue: &s.Jobs, fakeaws.DeadLetterQueue: &s.Letters} {
		for _, m := range cloud.Messages(name) {
			*into = append(*into, stored{string(m.Body), m.Attributes})
		}
	}
	return s
}

func (s snapshot) restore(t *testing.T, cloud *fakeaws.Cloud) {
	for _, plain := range s.Items {
		it := fakeaws.Item{}
		for name, value := range plain {
			if b, ok := value["B"]; ok {
				it[name] = &types.AttributeValueMemberB{Value: []byte(b)}
			} else if n, ok := value["N"]; ok {
				it[name] = &types.AttributeValueMemberN{Value: n}
			} else {
				it[name] = &types.AttributeValueMemberS{Value: value["S"]}
			}
		}
		testkit.Must(cloud.Do(t.Context(), &dynamodb.PutItemInput{Item: it}))
	}
	for name, messages := range map[string][]stored{fakeaws.JobQueue: s.Jobs, fakeaws.DeadLetterQueue: s.Letters} {
		for _, m := range messages {
			cloud.Send(name, queue.Message{Body: []byte(m.Body), Attributes: m.Attributes})
		}
	}
}

// A later format gets a file of its own. This one then stays as it is, and must go on passing.
func TestWhatWasStoredInFormatOneOpensAndRunsOn(t *testing.T) {
	var saved snapshot
	if err := json.Unmarshal(testkit.Must(os.ReadFile("testdata/format-1.json")), &saved); err != nil {
		t.Fatal(err)
	}
	stacktest.Run(t, stacktest.Remote, func(t *testing.T, s *stacktest.Stack) {
		s.Deploy(pay(true))
		saved.restore(t, s.Cloud)
		s.SendBody(`{"id":"succeeded","input":1.0,"train":"pay"}`)
		s.SendBody(`{"id":"unwanted","input":1,"train":"pay"}`)
		s.Expect("unwanted", job.Cancelled, 0)
		if dead := s.Expect("dead", job.FatalError, 0); dead.Attempts[0].Branches[0].Name != "mail" || string(dead.Input) != "4" {
			t.Errorf("got %+v", dead)
		}
		testkit.Must(s.Admin.Requeue(t.Context(), "dead", admin.RequeueOptions{Inspected: true}))

		for id, input := range map[string]string{"waiting": long, "requeued": "33", "dead": "4"} {
			j := s.Expect(id, job.Succeeded, 1)
			var output string
			_ = json.Unmarshal(j.Output, &output)
			if saved := strings.Trim(string(j.Checkpoints[0].Output), `"`); !strings.HasPrefix(output, saved+" ") || !strings.HasSuffix(output, " "+input) || len(j.Attempts) != 2 {
				t.Errorf("%s: got %.200s after %d attempts", id, j.Output, len(j.Attempts))
			}
		}
		time.Sleep(2 * time.Minute)
		if j := s.Expect("succeeded", job.Succeeded, 0); string(j.Output) != `"done"` || len(s.Answers()) != 1 || len(s.Messages(fakeaws.DeadLetterQueue)) != 1 {
			t.Errorf("got the output %s, the answers %+v and the letters %+v", j.Output, s.Answers(), s.Messages(fakeaws.DeadLetterQueue))
		}
	})
}
