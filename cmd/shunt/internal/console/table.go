package console

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/shunt/shunt/cmd/shunt/internal/english"
)

const (
	gap = 2
	// pageRows is how many rows are held to be lined up, so that a long list streams.
	pageRows = 500
	// narrowest is the least that is shown of the last column.
	narrowest = 24
	// widest is the longest cell that widens its column. A longer one pushes only its own row along.
	widest = 64
)

type cell struct {
	Text
	width int
	right bool
}

// Table lines rows up in columns. On a terminal it cuts the last column to fit, unless it has no headings.
type Table struct {
	stream *Stream
	indent string
	cut    bool
	rows   [][]cell
	widths []int
	right  []bool
}

// Table starts a table, which [Table.Flush] ends.
func (s *Stream) Table(indent string, headings ...string) *Table {
	t := &Table{stream: s, indent: indent, cut: len(headings) > 0 && s.width > 0}
	if len(headings) > 0 {
		row := make([]any, len(headings))
		for i, heading := range headings {
			row[i] = Dim.Of(heading)
		}
		t.Row(row...)
	}
	return t
}

// Row adds a row. A column that holds an int is set to the right.
func (t *Table) Row(values ...any) {
	row := make([]cell, len(values))
	for i, value := range values {
		c := &row[i]
		switch value := value.(type) {
		case Text:
			c.Text = value
		case int:
			c.text, c.right = english.Number(value), true
		default:
			c.Text = Plain.Of(value)
		}
		c.text = line(c.text)
		c.width = uniseg.StringWidth(c.text)
		if i == len(t.widths) {
			t.widths, t.right = append(t.widths, 0), append(t.right, false)
		}
		if t.right[i] = t.right[i] || c.right; c.width <= widest {
			t.widths[i] = max(t.widths[i], c.width)
		}
	}
	if t.rows = append(t.rows, row); len(t.rows) == pageRows {
		t.Flush()
	}
}

// Flush writes the rows so far.
func (t *Table) Flush() {
	var page strings.Builder
	for _, row := range t.rows {
		text, used := t.indent, len(t.indent)
		for i, c := range row {
			if t.cut && i == len(t.widths)-1 {
				c.text = cutTo(c.text, max(t.stream.width-used, narrowest))
			}
			width := max(t.widths[i], c.width)
			padding := strings.Repeat(" ", width-c.width)
			if t.right[i] {
				text += padding + t.stream.paint(c.Text)
			} else {
				text += t.stream.paint(c.Text) + padding
			}
			text, used = text+strings.Repeat(" ", gap), used+width+gap
		}
		page.WriteString(strings.TrimRight(text, " ") + "\n")
	}
	t.stream.emit(page.String())
	t.rows = t.rows[:0]
}

func cutTo(text string, width int) string {
	used, fits := 0, 0
	for g := uniseg.NewGraphemes(text); g.Next(); {
		switch used += g.Width(); {
		case used < width:
			_, fits = g.Positions()
		case used > width:
			return text[:fits] + "…"
		}
	}
	return text
}
