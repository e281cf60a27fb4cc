// Package emulators gives the store's and the queue's suites each DynamoDB and SQS that they run on.
package emulators

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"go.yaml.in/yaml/v3"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/local"
)

// template is the stack's, from a package two levels below pkg.
const template = "../../../template.yaml"

// Backend is an empty table, laid out as the template's, and an empty queue that nothing reads.
type Backend struct {
	AWS             aws.Config
	Table, QueueURL string
}

// Memory is the cloud that the simulation and the scenarios run on.
func Memory(*testing.T) Backend {
	return Backend{fakeaws.Client(fakeaws.New(time.Now, 1).Do).Config(), "jobs", fakeaws.URL("q")}
}

// Local is the local stack's endpoint: kumo, behind the checks that make it refuse what AWS refuses.
func Local(t *testing.T) Backend {
	bare := t.TempDir() + "/template.yaml"
	testkit.Check(t, os.WriteFile(bare, []byte("Resources: {Q: {Type: AWS::SQS::Queue}}"), 0o600))
	stack, err := local.Start(t.Context(), local.Options{Template: bare})
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, stack.Close()) })
	return create(t, stack.AWS())
}

// Moto starts moto_server, which must be on the PATH.
func Moto(t *testing.T) Backend {
	addr := testkit.FreeAddr()
	testkit.ServeMoto(t, addr, testkit.Confined(t, "http://"+addr))
	return create(t, aws.Config{
		Region: "us-east-1", BaseEndpoint: aws.String("http://" + addr),
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
}

func create(t *testing.T, config aws.Config) Backend {
	var stack struct {
		Resources struct {
			Table struct {
				Properties map[string]any `yaml:"Properties"`
			} `yaml:"Table"`
		} `yaml:"Resources"`
	}
	source, err := os.ReadFile(template)
	testkit.Check(t, errors.Join(err, yaml.Unmarshal(source, &stack)))
	// CloudFormation's names for a table's keys and indexes are the API's.
	table := dynamodb.CreateTableInput{TableName: aws.String("jobs-" + rand.Text())}
	properties, err := json.Marshal(stack.Resources.Table.Properties)
	testkit.Check(t, errors.Join(err, json.Unmarshal(properties, &table)))
	table.SSESpecification = nil

	_, err = dynamodb.NewFromConfig(config).CreateTable(t.Context(), &table)
	testkit.Check(t, err)
	queue, err := sqs.NewFromConfig(config).CreateQueue(t.Context(), &sqs.CreateQueueInput{
		QueueName: table.TableName, Attributes: map[string]string{"MaximumMessageSize": "1048576"},
	})
	testkit.Check(t, err)
	return Backend{config, *table.TableName, *queue.QueueUrl}
}
