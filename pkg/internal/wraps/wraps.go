// Package wraps recognises the standard library's errors that only wrap others.
package wraps

import (
	"errors"
	"fmt"
	"reflect"
)

var (
	one     = reflect.TypeOf(fmt.Errorf("%w", errors.ErrUnsupported))
	several = reflect.TypeOf(fmt.Errorf("%w%w", errors.ErrUnsupported, errors.ErrUnsupported))
	joined  = reflect.TypeOf(errors.Join(errors.ErrUnsupported, errors.ErrUnsupported))
)

// Several reports whether fmt.Errorf made err with more than one %w. That is one failure with context, not a group.
func Several(err error) bool { return reflect.TypeOf(err) == several }

// Only reports whether err adds nothing but text to what it wraps.
func Only(err error) bool {
	t := reflect.TypeOf(err)
	return t == one || t == several || t == joined
}
