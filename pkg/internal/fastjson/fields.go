package fastjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/goccy/go-json/jsontext"

	"github.com/shunt/shunt/pkg/job"
)

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Fields returns the members of a JSON object as parts of doc, so that an input is not copied. If doc is not an object,
// the error is job.Parse's, which names the cause.
func Fields(doc []byte) (job.Fields, error) {
	if fields, ok := split(doc); ok {
		return fields, nil
	}
	_, err := job.Parse(doc)
	return nil, err
}

func split(doc []byte) (_ job.Fields, ok bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(doc), lenient...) // it reads a Buffer in place
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, false
	}
	fields := job.Fields{}
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		if token.Kind() == '}' {
			_, err := decoder.ReadToken()
			return fields, errors.Is(err, io.EOF)
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, false
		}
		end := int(decoder.InputOffset())
		fields[name] = json.RawMessage(doc[end-len(value) : end : end])
	}
}
