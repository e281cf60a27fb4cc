// Package decktest gives the Deck's tests, on the wire and in a browser, a local stack with the sample's functions.
package decktest

import (
	"context"
	"log"
	"maps"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/local"
)

var built local.Options

// Main builds a template's functions once, and runs the tests.
func Main(m *testing.M, template string) {
	dir, err := os.MkdirTemp("", "deck")
	if err == nil {
		built.Template = template
		built.Binaries, err = local.Build(context.Background(), template, dir)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

// Stack is a running stack, as an operator reaches it.
type Stack struct {
	Client *admin.Client
	// Queries counts the Client's.
	Queries atomic.Int64
	// The Client's calls fail while Down is set, and wait while Slow is locked.
	Down atomic.Bool
	Slow sync.RWMutex
}

// Start runs a stack until the test ends. replaced maps a function's logical id to another program.
func Start(t *testing.T, replaced map[string]string) *Stack {
	s, options := &Stack{}, built
	options.Binaries, options.Intercept = maps.Clone(built.Binaries), s.intercept
	maps.Copy(options.Binaries, replaced)
	running, err := local.Start(t.Context(), options)
	testkit.Check(t, err)
	t.Cleanup(func() { running.Close() })
	parts := testkit.Must(admin.StackOf(running.Outputs))
	s.Client = testkit.Must(admin.New(admin.Config{Stack: parts, AWS: running.AWS(), Operator: "on-call"}))
	return s
}

func (s *Stack) intercept(call local.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
	if call.Caller == "" {
		s.Slow.RLock()
		defer s.Slow.RUnlock()
		if call.Operation == "Query" {
			s.Queries.Add(1)
		}
		if s.Down.Load() {
			http.Error(w, `{"__type":"ExpiredTokenException","message":"the token has expired"}`, http.StatusBadRequest)
			return
		}
	}
	next.ServeHTTP(w, r)
}
