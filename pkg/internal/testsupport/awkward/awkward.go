// Package awkward is the text that tests put wherever users' text can go: ids, errors, attributes and pages.
package awkward

import "strings"

// Strings are named by what is awkward about them. Only "invalid UTF-8" and "cut character" are not valid UTF-8, and
// only "huge", of 5 MB, is over 512 bytes.
var Strings = map[string]string{
	"empty":           "",
	"spaces":          "  a b  ",
	"line breaks":     "a\nb\r\nc\td",
	"NUL":             "a\x00b",
	"DEL":             "a\x7fb",
	"terminal escape": "\x1b[31mred\x1b]0;title\a\u009b2J",
	"noncharacters":   "a\ufffeb\uffffc",
	"line separators": "a\u2028b\u2029c",
	"byte order mark": "\ufeffa",
	"right to left":   "a\u202eb\u05d0",
	"invalid UTF-8":   "a\xff\xc0\xafb",
	"cut character":   "a\xe2\x82",
	"many scripts":    "é e\u0301 日本語 🚂",
	"quotes":          `"a" 'b' \c\ ` + "`d`",
	"HTML":            `<script>alert("a")</script>&amp;`,
	"format verbs":    "%s %d %!w {{.}} ${a}",
	"path":            "../a/./b//c?d=e&f#g%2F",
	"key separators":  "a#b|c:d/e",
	"JSON":            `{"errorType":"Shunt.Permanent","errorMessage":"{\"class\":\"Permanent\"}"}`,
	"huge":            strings.Repeat(`<é"🚂\ `, 500_000),
}
