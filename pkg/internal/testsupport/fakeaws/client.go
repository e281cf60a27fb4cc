package fakeaws

import (
	"context"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go/middleware"
)

// Client serves calls, as [Cloud.Do] does. A test wraps one in another to inject faults. It is a store.API and a
// queue.API.
type Client func(ctx context.Context, input any) (output any, err error)

// Operation names a call by its input.
func Operation(input any) string {
	return strings.TrimSuffix(reflect.TypeOf(input).Elem().Name(), "Input")
}

// Config returns a configuration whose SDK clients hand every call to c, and never reach a network. The exception
// is Lambda's Invoke, whose caller watches the connection: that goes on to the HTTPClient, which the test must set.
func (c Client) Config() aws.Config {
	serve := middleware.InitializeMiddlewareFunc("fakeaws",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			if Operation(in.Parameters) == "Invoke" {
				return next.HandleInitialize(ctx, in)
			}
			if err := ctx.Err(); err != nil {
				return middleware.InitializeOutput{}, middleware.Metadata{}, err
			}
			out, err := c(ctx, in.Parameters)
			return middleware.InitializeOutput{Result: out}, middleware.Metadata{}, err
		})
	return aws.Config{
		Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"), Credentials: aws.AnonymousCredentials{},
		APIOptions: []func(*middleware.Stack) error{func(s *middleware.Stack) error { return s.Initialize.Add(serve, middleware.After) }},
	}
}

func call[Out any](ctx context.Context, c Client, input any) (*Out, error) {
	out, err := c(ctx, input)
	if err != nil {
		return nil, err
	}
	return out.(*Out), nil
}

// GetItem implements store.API.
func (c Client) GetItem(ctx context.Context, in *dynamodb.GetItemInput, _ ...func(*dynamodb.Options)) (*dynamodb.GetItemOutput, error) {
	return call[dynamodb.GetItemOutput](ctx, c, in)
}

// PutItem implements store.API.
func (c Client) PutItem(ctx context.Context, in *dynamodb.PutItemInput, _ ...func(*dynamodb.Options)) (*dynamodb.PutItemOutput, error) {
	return call[dynamodb.PutItemOutput](ctx, c, in)
}

// UpdateItem implements store.API.
func (c Client) UpdateItem(ctx context.Context, in *dynamodb.UpdateItemInput, _ ...func(*dynamodb.Options)) (*dynamodb.UpdateItemOutput, error) {
	return call[dynamodb.UpdateItemOutput](ctx, c, in)
}

// Query implements store.API.
func (c Client) Query(ctx context.Context, in *dynamodb.QueryInput, _ ...func(*dynamodb.Options)) (*dynamodb.QueryOutput, error) {
	return call[dynamodb.QueryOutput](ctx, c, in)
}

// SendMessage implements queue.API.
func (c Client) SendMessage(ctx context.Context, in *sqs.SendMessageInput, _ ...func(*sqs.Options)) (*sqs.SendMessageOutput, error) {
	return call[sqs.SendMessageOutput](ctx, c, in)
}

// SendMessageBatch implements queue.API.
func (c Client) SendMessageBatch(ctx context.Context, in *sqs.SendMessageBatchInput, _ ...func(*sqs.Options)) (*sqs.SendMessageBatchOutput, error) {
	return call[sqs.SendMessageBatchOutput](ctx, c, in)
}

// ReceiveMessage implements queue.API.
func (c Client) ReceiveMessage(ctx context.Context, in *sqs.ReceiveMessageInput, _ ...func(*sqs.Options)) (*sqs.ReceiveMessageOutput, error) {
	return call[sqs.ReceiveMessageOutput](ctx, c, in)
}

// DeleteMessageBatch implements queue.API.
func (c Client) DeleteMessageBatch(ctx context.Context, in *sqs.DeleteMessageBatchInput, _ ...func(*sqs.Options)) (*sqs.DeleteMessageBatchOutput, error) {
	return call[sqs.DeleteMessageBatchOutput](ctx, c, in)
}

// ChangeMessageVisibilityBatch implements queue.API.
func (c Client) ChangeMessageVisibilityBatch(ctx context.Context, in *sqs.ChangeMessageVisibilityBatchInput, _ ...func(*sqs.Options)) (*sqs.ChangeMessageVisibilityBatchOutput, error) {
	return call[sqs.ChangeMessageVisibilityBatchOutput](ctx, c, in)
}
