package function

import (
	"strings"

	"github.com/shunt/shunt/pkg/internal/envelope"
	"github.com/shunt/shunt/pkg/internal/environ"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/wiring"
)

func settings(env *environ.Env) wiring.Settings {
	queueURL := func(variable string) string {
		url := env.Required(variable)
		if queue.IsFIFO(url) {
			env.Problem("%s: %w", variable, queue.ErrFIFO)
		}
		return url
	}
	return wiring.Settings{
		Table: env.Required("SHUNT_TABLE"), QueueURL: queueURL("SHUNT_QUEUE_URL"), DeadLetterQueueURL: queueURL("SHUNT_DLQ_URL"),
		Timings: env.Timings(), ReleaseRate: env.Count("SHUNT_RELEASE_RATE", 0),
	}
}

// bindings reads SHUNT_BINDINGS, whose entries are separated by semicolons.
func bindings(env *environ.Env) map[string]envelope.Binding {
	all := map[string]envelope.Binding{}
	for entry := range strings.SplitSeq(env.Get("SHUNT_BINDINGS"), ";") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		next := func(separator string) (part string) {
			part, entry, _ = strings.Cut(entry, separator)
			return strings.TrimSpace(part)
		}
		name, b := queue.NameOf(next("=")), envelope.Binding{Train: next(","), Envelope: envelope.Kind(next(",")), IDPrefix: next(";")}
		if b.Envelope == "" {
			b.Envelope = envelope.Plain
		}
		_, twice := all[name]
		switch {
		case name == "" || b.Train == "":
			env.Problem("SHUNT_BINDINGS: the entry for %q must be QUEUE=TRAIN[,ENVELOPE[,ID_PREFIX]]", name)
		case b.Envelope != envelope.Plain && b.Envelope != envelope.SNS && b.Envelope != envelope.EventBridge:
			env.Problem("SHUNT_BINDINGS: the envelope of %q is %q, and must be plain, sns or eventbridge", name, b.Envelope)
		case twice:
			env.Problem("SHUNT_BINDINGS: %q is bound twice", name)
		}
		all[name] = b
	}
	return all
}
