package simulation

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/wire"
)

type fault string

const (
	crashBefore fault = "crashes before"
	crashAfter  fault = "crashes after"
	refused     fault = "is refused"
	lostReply   fault = "loses the reply to"
	resent      fault = "sends twice"
	longPause   fault = "pauses before"
	staleIndex  fault = "meets a stale index at"
	interjected fault = "is overtaken at"
)

var errFault = errors.New("injected fault")

func (w *world) faulty() bool { return w.now.Before(w.calmAt) && w.Float64() < w.faultRate }

// effect does something in the world outside the process, with whatever goes wrong around it.
func (w *world) effect(name string, do func() error) error {
	var f fault
	if w.faulty() {
		f = pick(&w.scheduler, crashBefore, crashAfter, refused, lostReply, resent, longPause, staleIndex, interjected, interjected)
		w.ledger.faults[f]++
		w.note("%s %s", f, name)
	}
	w.sleep(w.between(2*time.Millisecond, 10*time.Millisecond))
	switch f {
	case crashBefore:
		w.crash()
	case refused:
		return errFault
	case longPause:
		w.sleep(w.between(time.Second, pick(&w.scheduler, time.Minute, 3*time.Minute, 20*time.Minute)))
	case staleIndex:
		w.cloud.LagIndexes(true)
		w.spawn(w.newProcess("index"), w.between(time.Second, 3*time.Minute), func() { w.cloud.LagIndexes(false) })
	case interjected:
		w.interject()
		w.sleep(time.Second)
	case resent:
		_ = do()
		w.interject()
		w.sleep(w.between(0, time.Second))
	}
	err := do()
	switch f {
	case crashAfter:
		w.crash()
	case lostReply:
		return errFault
	}
	return err
}

// call is every process's AWS client.
func (w *world) call(ctx context.Context, input any) (output any, err error) {
	do := func() (err error) {
		put, isPut := input.(*dynamodb.PutItemInput)
		var old fakeaws.Item
		if isPut {
			old = w.cloud.Item(put.Item)
		}
		output, err = w.cloud.Do(ctx, input)
		if got, ok := output.(*dynamodb.GetItemOutput); ok {
			w.current.seen[fakeaws.Item(got.Item).Text("version")] = true
		}
		if isPut && err == nil {
			w.wrote(old, put.Item)
		} else if operation := fakeaws.Operation(input); operation != "Query" && operation != "GetItem" {
			w.note("%s: %v", operation, err)
		}
		return err
	}
	if !underLock(input) {
		err = w.effect(fakeaws.Operation(input), do)
	} else if err = errFault; !w.faulty() {
		err = do()
	}
	return output, err
}

// underLock reports whether the engine may make a call with a mutex held. Another thread of its process would block on
// that for real, so no time passes in such a call.
func underLock(input any) bool {
	switch in := input.(type) {
	case *dynamodb.QueryInput:
		return strings.HasPrefix(fakeaws.Item(in.ExpressionAttributeValues).Text(":s"), "hold#")
	case *dynamodb.GetItemInput:
		return fakeaws.Item(in.Key).Text("sk") == "sweep"
	case *dynamodb.PutItemInput:
		return fakeaws.Item(in.Item).Text("sk") == "sweep"
	}
	return false
}

// Succeed and Fail are Step Functions.
func (w *world) Succeed(_ context.Context, _, token string, _ []byte) error { return w.answer(token) }

func (w *world) Fail(_ context.Context, _, token string, _ wire.Payload) error {
	return w.answer(token)
}

func (w *world) answer(token string) error {
	return w.effect("SendTask", func() error {
		w.ledger.answered[token] = true
		return nil
	})
}
