package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shunt/shunt/cmd/shunt/internal/hidden"
)

// unsafe reports whether a terminal would act on r or hide it, or r stands for bytes that are not UTF-8.
func unsafe(r rune) bool {
	return r == '\n' || r == '\t' || r == utf8.RuneError || hidden.Is(r)
}

func replaceUnsafe(s string, escape func(rune) string) string {
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unsafe(r) {
			b.WriteString(escape(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func goEscape(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") }

// line spells out what is unsafe in s, line ends included.
func line(s string) string { return replaceUnsafe(s, goEscape) }

// lines is line for text whose line ends and tabs are meant.
func lines(s string) string {
	return replaceUnsafe(s, func(r rune) string {
		if r == '\n' || r == '\t' {
			return string(r)
		}
		return goEscape(r)
	})
}

// Marshal returns v as one line of JSON that is safe on a terminal. Raw values keep their numbers as they are.
func Marshal(v any) (string, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return "", err
	}
	// In compact JSON an unsafe character can stand only inside a string, where an escape means the same.
	return replaceUnsafe(strings.TrimSuffix(b.String(), "\n"), func(r rune) (escape string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escape += fmt.Sprintf(`\u%04x`, unit)
		}
		return escape
	}), nil
}

// ID returns a job's id in a form that [ParseID] reads back from a line: as it is, or else as a JSON string.
func ID(id string) string {
	if strings.IndexAny(id, "\"{\ufeff") != 0 && id == strings.TrimSpace(id) && !strings.ContainsFunc(id, unsafe) {
		return id
	}
	quoted, _ := Marshal(id) // a string always encodes
	return quoted
}

// ParseID reads a line that [ID] wrote, or a JSON object with an id, such as a line of a list.
func ParseID(text string) (id string, err error) {
	switch text = strings.TrimSpace(text); {
	case strings.HasPrefix(text, `"`):
		err = json.Unmarshal([]byte(text), &id)
	case strings.HasPrefix(text, "{"):
		var object struct{ ID string }
		err = json.Unmarshal([]byte(text), &object)
		id = object.ID
	default:
		id = text
	}
	return id, err
}

// Time writes t in the local zone.
func Time(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }
