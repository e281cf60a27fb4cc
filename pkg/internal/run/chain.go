package run

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/wraps"
)

// The functions here stand in for those of package errors, which panic on a typed nil and never match a value of an
// uncomparable type.

// chain lists err and all that it wraps, outermost first.
func chain(err error) (all []error) {
	defer func() { _ = recover() }()
	for pending := []error{err}; len(pending) > 0; pending = pending[1:] {
		if pending[0] == nil {
			continue
		}
		all = append(all, pending[0])
		switch e := pending[0].(type) { //nolint:errorlint // this is the walk itself
		case interface{ Unwrap() error }:
			pending = append(pending, e.Unwrap())
		case interface{ Unwrap() []error }:
			pending = append(pending, e.Unwrap()...)
		}
	}
	return all
}

func find[T any](errs []error) (found T, ok bool) {
	for _, err := range errs {
		if found, ok = err.(T); ok {
			break
		}
	}
	return found, ok
}

func same(a, b error) bool {
	if reflect.ValueOf(a).Comparable() {
		return a == b //nolint:errorlint // identity is the question
	}
	return reflect.DeepEqual(a, b)
}

func contains(errs []error, target error) bool {
	return slices.ContainsFunc(errs, func(err error) bool { return same(err, target) })
}

func isTypedNil(err error) bool {
	v := reflect.ValueOf(err)
	return v.Kind() == reflect.Pointer && v.IsNil()
}

var mark = reflect.TypeOf(failure.Uncertain(errGoexit))

// unmarked returns err without the marks around it.
func unmarked(err error) error {
	for reflect.TypeOf(err) == mark {
		err = errors.Unwrap(err)
	}
	return err
}

// messageOf returns err's text, or says why it has none.
func messageOf(err error) (message string) {
	err = unmarked(err)
	if isTypedNil(err) {
		return fmt.Sprintf("a nil %T was returned as an error", err)
	}
	defer func() {
		if recover() != nil {
			message = fmt.Sprintf("the Error method of %T panicked", err)
		}
	}()
	return err.Error()
}

// typeOf names the outermost error that does more than add text or a mark.
func typeOf(errs []error) string {
	for _, err := range errs {
		err = unmarked(err)
		switch e := err.(type) { //nolint:errorlint // errs is the whole chain
		case *PanicError:
			return "panic"
		case *StepError, *abandoned, unquoted:
			continue
		case interface{ ErrorType() string }: // an error from another worker
			if !isTypedNil(err) {
				return e.ErrorType()
			}
		}
		if !wraps.Only(err) {
			return reflect.TypeOf(err).String()
		}
	}
	return ""
}

// onlyCancelled reports whether err is a cancellation, with no other failure joined to it.
func onlyCancelled(err error) bool {
	defer func() { _ = recover() }()
	for e := err; e != nil; e = errors.Unwrap(e) {
		if group, ok := e.(interface{ Unwrap() []error }); ok && !wraps.Several(e) {
			return !slices.ContainsFunc(group.Unwrap(), func(part error) bool { return !onlyCancelled(part) })
		}
	}
	return errors.Is(err, context.Canceled)
}
