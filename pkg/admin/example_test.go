package admin_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/job"
)

// A stack in memory. ExampleNew finds a real one.
var (
	exampleStack = admin.Stack{Table: "jobs", QueueURL: fakeaws.URL("jobs"), DeadLetterQueueURL: fakeaws.URL("dead")}
	exampleAWS   = fakeaws.Client(fakeaws.New(time.Now, 20).Do).Config()
)

// A job is submitted, cancelled, and requeued by way of a preview.
func Example() {
	ctx := context.Background()
	client, err := admin.New(admin.Config{Stack: exampleStack, AWS: exampleAWS})
	if err != nil {
		panic(err)
	}
	submitted, _ := client.Submit(ctx, job.New("orders.place", map[string]string{"sku": "A-1"}, job.WithID("order-1042")))
	cancelled, _ := client.Cancel(ctx, submitted.ID)
	fmt.Println(submitted.State, "and then", cancelled.State, "as", cancelled.Reason)

	plan, _ := client.Preview(ctx, admin.Requeue, admin.Selection{Filter: admin.Filter{Train: "orders.place"}})
	fmt.Println(plan.Count, "to requeue; left out:", plan.NeedInspection)

	plan, _ = client.Preview(ctx, admin.Requeue, admin.Selection{IDs: []string{"order-1042"}, Inspected: true})
	report, _ := client.Apply(ctx, plan, admin.ApplyOptions{Rate: 50})
	fmt.Println(report.Done, "requeued")
	// Output:
	// Waiting and then Dead as Cancelled
	// 0 to requeue; left out: map[Cancelled:1]
	// 1 requeued
}

// A client for a deployed stack, which is found by its CloudFormation outputs.
func ExampleNew() {
	ctx := context.Background()
	awsConfig, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		log.Fatal(err)
	}
	found, err := cloudformation.NewFromConfig(awsConfig).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: new("shop")})
	if err != nil {
		log.Fatal(err)
	}
	outputs := map[string]string{}
	for _, output := range found.Stacks[0].Outputs {
		outputs[*output.OutputKey] = *output.OutputValue
	}
	stack, err := admin.StackOf(outputs)
	if err != nil {
		log.Fatal(err)
	}
	client, err := admin.New(admin.Config{Stack: stack, AWS: awsConfig})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(client.Status(ctx, "order-1042"))
}
