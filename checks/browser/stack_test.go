// Package browser tests the Deck in Chromium, on the local stack.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/shunt/shunt/cmd/shunt/internal/deck"
	"github.com/shunt/shunt/cmd/shunt/internal/deck/decktest"
	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
)

func TestMain(m *testing.M) { decktest.Main(m, "../../template.yaml") }

// stack is a local stack with a Deck.
type stack struct {
	*testing.T
	*decktest.Stack
	deck *deck.Server
}

func startStack(t *testing.T) *stack {
	s := &stack{T: t, Stack: decktest.Start(t, nil)}
	s.deck = testkit.Must(deck.Start(deck.Config{Client: s.Client, Stack: "payments"}))
	t.Cleanup(func() { s.deck.Close() })
	return s
}

func (s *stack) submit(train, input string, ids ...string) {
	for _, id := range ids {
		testkit.Must(s.Client.Submit(s.Context(), job.Message{Train: train, ID: id, Input: json.RawMessage(input)}))
	}
}

// expect waits for jobs to finish, and checks how.
func (s *stack) expect(state job.State, ids ...string) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), testkit.Patience)
	defer cancel()
	for _, id := range ids {
		if got, err := s.Client.Wait(ctx, id); err != nil || got.State != state {
			s.Fatalf("%q is %s, want %s (%v)", id, got.State, state, err)
		}
	}
}

func (s *stack) kill(ids ...string) {
	s.Helper()
	s.submit("drill", `{"fail":"permanent"}`, ids...)
	s.expect(job.Dead, ids...)
}

func numbered(prefix string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint(prefix, i))
	}
	return ids
}
