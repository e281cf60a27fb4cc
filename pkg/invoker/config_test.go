package invoker_test

import (
	"maps"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/invoker"
	"github.com/shunt/shunt/pkg/train"
)

func TestAnInvokerRefusesSettingsThatCannotWork(t *testing.T) {
	type env = map[string]string
	for cause, c := range map[string]struct {
		env    env
		policy train.Policy
	}{
		"SHUNT_TABLE is not set":                       {env: env{"SHUNT_TABLE": ""}},
		"SHUNT_WORKER is not set":                      {env: env{"SHUNT_WORKER": ""}},
		"SHUNT_INVOKER_TIMEOUT is not set":             {env: env{"SHUNT_INVOKER_TIMEOUT": ""}},
		`SHUNT_MAX_RECEIVES is "many"`:                 {env: env{"SHUNT_MAX_RECEIVES": "many"}},
		`SHUNT_MODE is "local"`:                        {env: env{"SHUNT_MODE": "local"}},
		"Config.InProcess: no handlers":                {env: env{"SHUNT_MODE": "in-process"}},
		"FIFO queues are not supported":                {env: env{"SHUNT_QUEUE_URL": "http://127.0.0.1/0/jobs.fifo"}},
		"SHUNT_INVOKER_TIMEOUT must be at least 1m20s": {env: env{"SHUNT_WORKER_TIMEOUT": "70"}},
		"SHUNT_WORKER_TIMEOUT must be at least 1m2s":   {policy: train.Policy{Timeout: time.Minute}},
		"SHUNT_WORKER_PAYMENTS is not set":             {policy: train.Policy{Worker: "payments"}},
		"Policy.Backoff is 5ns":                        {policy: train.Policy{Backoff: 5}},
		`train "u", which is not declared`:             {env: env{"SHUNT_BINDINGS": "q=u"}},
		"must be plain, sns or eventbridge":            {env: env{"SHUNT_BINDINGS": "q=t,s3"}},
		"would travel in the clear":                    {env: env{"SHUNT_WORKER": "http://worker.invalid/", "SHUNT_WORKER_SECRET": "s"}},
		"AWS_ENDPOINT_URL must be set":                 {env: env{"AWS_SAM_LOCAL": "true"}},
	} {
		settings := stacktest.Environment(stacktest.Remote)
		maps.Copy(settings, c.env)
		_, err := invoker.New(invoker.Config{
			Trains: train.NewSet(train.Define[int, int]("t", c.policy)),
			AWS:    &aws.Config{BaseEndpoint: aws.String("http://127.0.0.1"), Credentials: aws.AnonymousCredentials{}},
			Getenv: func(name string) string { return settings[name] },
		})
		if err == nil {
			t.Errorf("it started, though %s", cause)
			continue
		}
		testkit.Mentions(t, err.Error(), cause)
	}
}
