// Package devlog turns the output of a local stack's functions into what a developer wants to read: one line for each
// attempt, and whatever else is not routine.
package devlog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/local"
)

// Printer prints log lines.
type Printer struct {
	Out *console.Stream
	// JSON prints each line as an object. Verbose leaves nothing out.
	JSON, Verbose bool
}

// ending is the line that the engine or a worker logs when an attempt ends, or a job dies without one.
type ending struct {
	Message    string      `json:"message"`
	JobID      string      `json:"jobId"`
	Train      string      `json:"train"`
	Attempt    int         `json:"attempt"`
	Direct     bool        `json:"direct"`
	Outcome    job.Outcome `json:"outcome"`
	DurationMs int64       `json:"durationMs"`
	Class      string      `json:"class"`
	Junction   string      `json:"junction"`
	Error      string      `json:"error"`
	State      job.State   `json:"state"`
	Reason     job.Reason  `json:"reason"`
	RetryAt    time.Time   `json:"retryAt"`
}

type fields map[string]json.RawMessage

// echo matches the copy of a classified failure that the Lambda runtime logs.
var echo = regexp.MustCompile(`^[0-9/]+ [0-9:]+ \{"errorMessage":.*"errorType":"Shunt\.\w+"`)

// Print prints one line, unless it is routine.
func (p Printer) Print(line local.LogLine) {
	var record fields
	var e ending
	if json.Unmarshal([]byte(line.Text), &record) == nil {
		_ = json.Unmarshal([]byte(line.Text), &e) // a train's own line may use these names for other types
	}
	fromWorker := e.Message == "train ended"
	// The engine reports the attempts that it asked for, and knows what follows them.
	repeats := fromWorker && !e.Direct
	isEnding := !repeats && (fromWorker || e.Message == "attempt ended" || e.Message == "job died")
	switch {
	case !p.Verbose && (repeats || record["_aws"] != nil || echo.MatchString(line.Text)):
	case p.JSON:
		event := map[string]any{"event": "log", "function": line.Function}
		if isEnding {
			event["event"] = "attempt"
		}
		if record != nil {
			event["record"] = record
		} else {
			event["text"] = line.Text
		}
		p.Out.JSON(event)
	case isEnding:
		p.printEnding(e)
	case e.Message != "":
		p.printRecord(line.Function, record)
	default:
		p.Out.Printf("%s %s %s\n", now(), source(line.Function), strings.ReplaceAll(line.Text, "\t", "    "))
	}
}

func now() console.Text { return console.Dim.Of(time.Now().Format(time.TimeOnly)) }

func source(function string) console.Text {
	return console.Cyan.Of(cmp.Or(strings.ToLower(strings.TrimSuffix(function, "Function")), "stack") + ":")
}

func (p Printer) printEnding(e ending) {
	style, mark := console.Yellow, "✗"
	what := fmt.Sprintf("attempt %d %s", e.Attempt, e.Outcome)
	switch e.Outcome {
	case job.OutcomeSucceeded:
		style, mark = console.Green, "✓"
	case job.OutcomeFailed:
		what += " (" + e.Class + ")"
	}
	if e.Junction != "" {
		what += " at " + e.Junction
	}
	what += " in " + english.Span(time.Duration(e.DurationMs)*time.Millisecond)

	switch {
	case e.Outcome == "":
		style, what = console.Red, "Dead: "+string(e.Reason)
	case e.State == job.Dead:
		style, what = console.Red, what+" → Dead: "+string(e.Reason)
	case e.State == job.Waiting:
		what += " → retry " + english.Ago(e.RetryAt)
	case e.State == "", e.State == job.Failed:
		what += " → direct caller"
	}
	if e.Error != "" {
		e.Error = " — " + e.Error
	}
	p.Out.Printf("%s %s %s %s %s%s\n",
		now(), style.Of(mark), console.Bold.Of(cmp.Or(e.Train, "-")), cmp.Or(console.ID(e.JobID), "-"), style.Of(what), e.Error)
}

// printRecord prints a structured line as its level, its message and the rest, and then any text of several lines.
func (p Printer) printRecord(function string, record fields) {
	take := func(key string) (text string) {
		if json.Unmarshal(record[key], &text) == nil {
			delete(record, key)
		}
		return text
	}
	level, message, stack := take("level"), take("message"), take("stack")
	delete(record, "timestamp")
	var rest string
	for _, key := range slices.Sorted(maps.Keys(record)) {
		rest += " " + key + "=" + string(record[key])
	}
	style := map[string]console.Style{"WARN": console.Yellow, "ERROR": console.Red}[level]
	p.Out.Printf("%s %s %s%s\n", now(), source(function), style.Of(strings.TrimSpace(level+" "+message)), console.Dim.Of(rest))
	if stack != "" {
		p.Out.Block("    ", stack)
	}
}
