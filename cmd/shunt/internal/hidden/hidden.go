// Package hidden finds the characters in users' text that a terminal or a page must spell out.
package hidden

import "unicode"

// Is reports whether r would not be seen, would reorder the text around it, or would command a terminal. A newline and
// a tab do none of these.
func Is(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return r == '\u200b' || r == '\u2060' || r == '\ufeff' || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
