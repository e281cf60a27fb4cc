package console

import (
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/shunt/shunt/cmd/shunt/internal/english"
)

const (
	// quietFor keeps short work silent.
	quietFor = 500 * time.Millisecond
	logEvery = 5 * time.Second
)

// Progress shows how far long work has come: as a bar on a terminal, and elsewhere as a line now and then.
type Progress struct {
	stream      *Stream
	label       string
	done, total int
	next        time.Time
	bar         *progressbar.ProgressBar
	logged      int // the count in the last line
}

// Progress starts to count up to total, which is 0 if it is not known. [Progress.End] ends it.
func (s *Stream) Progress(label string, total int) *Progress {
	return &Progress{stream: s, label: label, total: total, next: time.Now().Add(quietFor)}
}

// Add counts n more as done.
func (p *Progress) Add(n int) {
	p.done += n
	switch now := time.Now(); {
	case now.Before(p.next):
	case p.stream.Terminal:
		if p.bar == nil {
			p.bar = p.newBar()
		}
		_ = p.bar.Set(p.done) // the work matters more than its picture
	case p.done != p.total || p.logged > 0:
		p.log()
		p.next = now.Add(logEvery)
	}
}

func (p *Progress) newBar() *progressbar.ProgressBar {
	total := p.total
	if total == 0 {
		total = -1
	}
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(p.stream.w), progressbar.OptionSetDescription(p.label), progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(24), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
}

func (p *Progress) log() {
	if p.logged = p.done; p.total == 0 {
		p.stream.Printf("%s: %s\n", p.label, english.Number(p.done))
		return
	}
	p.stream.Printf("%s: %s of %s\n", p.label, english.Number(p.done), english.Number(p.total))
}

// Clear takes the bar away until the next Add, to make room for other output.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear() // as in Add
	}
}

// End clears the bar, or logs the final count after earlier ones.
func (p *Progress) End() {
	p.Clear()
	if 0 < p.logged && p.logged < p.done {
		p.log()
	}
}
