// Package text makes users' text safe to store and to send.
package text

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "…"

// Clean returns s in at most limit bytes, cut on a character boundary. Invalid UTF-8, control characters other than
// tab and newline, and the two noncharacters that SQS refuses each become U+FFFD.
func Clean(s string, limit int) string {
	var b strings.Builder
	cut := 0 // the longest prefix that leaves room for the ellipsis
	for _, r := range s {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r == 0xFFFE || r == 0xFFFF {
			r = utf8.RuneError
		}
		b.WriteRune(r)
		if b.Len() > limit {
			if limit < len(ellipsis) {
				return ""
			}
			return b.String()[:cut] + ellipsis
		}
		if b.Len()+len(ellipsis) <= limit {
			cut = b.Len()
		}
	}
	return b.String()
}

// JSON encodes v compactly, without the HTML escapes that would make it grow, and in characters that SQS accepts.
func JSON(v any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	doc := bytes.TrimSuffix(b.Bytes(), []byte("\n"))
	if !bytes.Contains(doc, []byte("\ufffe")[:2]) { // the two begin alike, and ReplaceAll always copies
		return doc, nil
	}
	// In valid JSON these two can stand only inside a string, where an escape means the same.
	doc = bytes.ReplaceAll(doc, []byte("\ufffe"), []byte(`\ufffe`))
	return bytes.ReplaceAll(doc, []byte("\uffff"), []byte(`\uffff`)), nil
}

// MustJSON is JSON for values whose type always encodes.
func MustJSON(v any) []byte {
	doc, err := JSON(v)
	if err != nil {
		panic(err)
	}
	return doc
}
