package fakeaws

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/job"
)

var errRefused = errors.New("InvalidParameterValue: the message's size, characters, attributes or delay are beyond SQS's limits")

func (c *Cloud) accept(url, body *string, attributes map[string]types.MessageAttributeValue, delay int32) (*string, error) {
	m := queue.Message{Body: []byte(*body), Attributes: queue.AttributesOf(attributes), Delay: time.Duration(delay) * time.Second}
	texts := []string{*body}
	for _, a := range m.Attributes {
		if a.Binary == nil {
			texts = append(texts, a.String)
		}
	}
	forbidden := func(s string) bool { return s == "" || strings.ContainsAny(s, "\x00\x01\x1b\ufffe\uffff") }
	if m.Size() > job.MaxQueuedBytes || len(attributes) > 10 || delay > 900 || slices.ContainsFunc(texts, forbidden) {
		return nil, errRefused
	}
	return aws.String(c.send(queue.NameOf(*url), m)), nil
}

func (c *Cloud) sendMessage(in *sqs.SendMessageInput) (*sqs.SendMessageOutput, error) {
	id, err := c.accept(in.QueueUrl, in.MessageBody, in.MessageAttributes, in.DelaySeconds)
	return &sqs.SendMessageOutput{MessageId: id}, err
}

func (c *Cloud) sendBatch(in *sqs.SendMessageBatchInput) (*sqs.SendMessageBatchOutput, error) {
	size := 0
	for _, e := range in.Entries {
		size += len(*e.MessageBody)
	}
	if len(in.Entries) > 10 || size > job.MaxQueuedBytes {
		return nil, errRefused
	}
	out := &sqs.SendMessageBatchOutput{}
	for _, e := range in.Entries {
		if _, err := c.accept(in.QueueUrl, e.MessageBody, e.MessageAttributes, e.DelaySeconds); err != nil {
			out.Failed = append(out.Failed, types.BatchResultErrorEntry{Id: e.Id, Code: aws.String("InvalidParameterValue"), SenderFault: true})
		}
	}
	return out, nil
}

func (c *Cloud) receiveMessage(in *sqs.ReceiveMessageInput) *sqs.ReceiveMessageOutput {
	out := &sqs.ReceiveMessageOutput{}
	for _, m := range c.receive(queue.NameOf(*in.QueueUrl), int(in.MaxNumberOfMessages), time.Duration(in.VisibilityTimeout)*time.Second) {
		out.Messages = append(out.Messages, types.Message{MessageId: &m.ID, ReceiptHandle: &m.Receipt, Body: new(string(m.Body)), MessageAttributes: m.Attributes.SDK()})
	}
	return out
}

func (c *Cloud) deleteBatch(in *sqs.DeleteMessageBatchInput) *sqs.DeleteMessageBatchOutput {
	for _, e := range in.Entries {
		c.delete(queue.NameOf(*in.QueueUrl), *e.ReceiptHandle)
	}
	return &sqs.DeleteMessageBatchOutput{}
}

func (c *Cloud) hideBatch(in *sqs.ChangeMessageVisibilityBatchInput) *sqs.ChangeMessageVisibilityBatchOutput {
	q, out := c.queue(queue.NameOf(*in.QueueUrl)), &sqs.ChangeMessageVisibilityBatchOutput{}
	for _, e := range in.Entries {
		if m, latest := q.holder(*e.ReceiptHandle); latest && e.VisibilityTimeout <= 12*60*60 {
			q.remove(m)
			c.put(q, m, time.Duration(e.VisibilityTimeout)*time.Second)
		} else {
			out.Failed = append(out.Failed, types.BatchResultErrorEntry{Id: e.Id, Code: aws.String("ReceiptHandleIsInvalid"), SenderFault: true})
		}
	}
	return out
}

func (c *Cloud) attributes(in *sqs.GetQueueAttributesInput) *sqs.GetQueueAttributesOutput {
	depth := len(c.queue(queue.NameOf(*in.QueueUrl)).byID)
	return &sqs.GetQueueAttributesOutput{Attributes: map[string]string{"ApproximateNumberOfMessages": strconv.Itoa(depth)}}
}
