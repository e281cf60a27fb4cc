//go:build tools

package queue_test

import (
	"testing"

	"github.com/shunt/shunt/pkg/internal/testsupport/emulators"
)

func TestOnMoto(t *testing.T) { suite(t, emulators.Moto(t)) }
