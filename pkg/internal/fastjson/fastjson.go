// Package fastjson is the JSON library for payloads, where encoding/json would take most of a job's CPU. Its tests hold
// it to encoding/json's results.
//
// Two differences are known. A float32 is rounded by way of a float64, so a number with more digits than a float64 holds
// may end one step away. And a value nested over 10,000 deep, which neither library would read back, is not encoded.
package fastjson

import (
	"bytes"
	"strings"

	gojson "github.com/goccy/go-json"
	"github.com/goccy/go-json/jsontext"

	"github.com/shunt/shunt/pkg/internal/run"
)

// Unmarshal is json.Unmarshal.
func Unmarshal(doc []byte, v any) error { return gojson.Unmarshal(doc, v) }

// Valid is json.Valid.
func Valid(doc []byte) bool { return gojson.Valid(doc) }

// Text is the content of a JSON string. A long one leaves a third of the garbage that a string does.
type Text []byte

// UnmarshalText keeps a copy of content.
func (t *Text) UnmarshalText(content []byte) error {
	*t = bytes.Clone(content)
	return nil
}

// AppendUnquoted appends the content of a valid JSON string to dst.
func AppendUnquoted(dst, quoted []byte) []byte {
	dst, _ = jsontext.AppendUnquote(dst, quoted) // it reports invalid UTF-8, having replaced it as Unmarshal does
	return dst
}

// Codec gives the same results as run.StandardCodec.
var Codec = run.Codec{
	Marshal:   func(v any) ([]byte, error) { return gojson.MarshalWithOption(v, gojson.DisableHTMLEscape()) },
	Unmarshal: func(doc []byte, v any) error { return gojson.UnmarshalWithOption(doc, v, useNumber) },
}

// useNumber is the option that the library offers only on a Decoder, which takes two thirds longer than Unmarshal. So
// it is read off one.
var useNumber = func() gojson.DecodeOptionFunc {
	var set gojson.DecodeOption
	decoder := gojson.NewDecoder(strings.NewReader("0"))
	decoder.UseNumber()
	_ = decoder.DecodeWithOption(new(int), func(o *gojson.DecodeOption) { set.Flags = o.Flags }) // 0 is an int
	return func(o *gojson.DecodeOption) { o.Flags = set.Flags }
}()
