package job

import (
	"encoding/json"
	"time"

	"github.com/shunt/shunt/pkg/failure"
)

// State is where a job stands.
type State string

const (
	// Waiting jobs are due to run, now or later.
	Waiting State = "Waiting"
	// Running jobs have an attempt under way.
	Running State = "Running"
	// Succeeded jobs have an output, and never run again.
	Succeeded State = "Succeeded"
	// Dead jobs could not finish. They have a Reason, and are kept until an operator requeues or discards them.
	Dead State = "Dead"
	// Discarded jobs were dead, and an operator closed them.
	Discarded State = "Discarded"
	// Failed jobs were called directly. The caller was given the error, and owns the retry.
	Failed State = "Failed"
)

// States returns every state.
func States() []State { return []State{Waiting, Running, Succeeded, Dead, Discarded, Failed} }

// Finished reports whether s is Succeeded, Dead or Discarded. A Failed job is not finished: its caller may try again.
func (s State) Finished() bool { return s == Succeeded || s == Dead || s == Discarded }

// Outcome is how one attempt ended.
type Outcome string

const (
	// OutcomeSucceeded means that the train returned an output.
	OutcomeSucceeded Outcome = "Succeeded"
	// OutcomeFailed means that the train returned an error, or could not be started. The class says what follows.
	OutcomeFailed Outcome = "Failed"
	// OutcomeCancelled means that someone asked the train to stop.
	OutcomeCancelled Outcome = "Cancelled"
	// OutcomeTimeout means that the train ran out of time.
	OutcomeTimeout Outcome = "Timeout"
	// OutcomeHeartbeatFailure means that the train was stopped because its heartbeats could not be written.
	OutcomeHeartbeatFailure Outcome = "HeartbeatFailure"
	// OutcomeZombie means that nobody knows whether the work was done.
	OutcomeZombie Outcome = "Zombie"
)

// Summary is a job as a list shows it.
type Summary struct {
	ID     string `json:"id"`
	Train  string `json:"train"`
	State  State  `json:"state"`
	Reason Reason `json:"reason"`
	// Class, Junction, ErrorType and Message describe the latest failure. They are empty once the job has succeeded.
	Class     failure.Class `json:"class"`
	Junction  string        `json:"junction,omitempty"`
	ErrorType string        `json:"errorType,omitempty"`
	Message   string        `json:"message,omitempty"`
	// Generation starts at 1, and each requeue adds one.
	Generation int `json:"generation"`
	// AttemptCount counts the attempts of all generations.
	AttemptCount int `json:"attemptCount"`
	// NeedsInspection says that someone must look at this dead job before it is requeued.
	NeedsInspection bool `json:"needsInspection,omitempty"`
	// CancelRequested says that the job has been asked to stop.
	CancelRequested bool `json:"cancelRequested,omitempty"`
	// HeldBy names the pause or the open circuit that a waiting job is behind. Once that is lifted, it stays until the job's
	// turn to be released.
	HeldBy    string    `json:"heldBy,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	// UpdatedAt is when the job entered its state.
	UpdatedAt time.Time `json:"updatedAt"`
	// NotBefore is the earliest time for a waiting job's next attempt.
	NotBefore time.Time `json:"notBefore,omitzero"`
}

// Job is all that is recorded of one job.
type Job struct {
	Summary
	// Input is absent for a job that succeeded at once, unless its train has KeepInput.
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
	// Body is the original message of a job that has no Input because the message could not be read.
	Body string `json:"body,omitempty"`
	// Attempts are those that have ended, oldest first. One that lost its lease and then reported appears twice.
	Attempts    []Attempt    `json:"attempts"`
	Checkpoints []Checkpoint `json:"checkpoints,omitempty"`
	Actions     []Action     `json:"actions,omitempty"`
}

// Attempt is one run of a job's train.
type Attempt struct {
	// Number starts at 1, and goes on across generations.
	Number     int           `json:"number"`
	Generation int           `json:"generation"`
	Outcome    Outcome       `json:"outcome"`
	Class      failure.Class `json:"class"`
	Junction   string        `json:"junction"`
	Message    string        `json:"message"`
	ErrorType  string        `json:"errorType,omitempty"`
	Throttled  bool          `json:"throttled,omitempty"`
	// RetryAfterSeconds is the wait that the failure asked for.
	RetryAfterSeconds float64          `json:"retryAfterSeconds,omitempty"`
	Branches          []failure.Branch `json:"branches,omitempty"`
	Stack             string           `json:"stack,omitempty"`
	StartedAt         time.Time        `json:"startedAt"`
	EndedAt           time.Time        `json:"endedAt"`
	// RequestID is Lambda's id for the invocation that ran the train, and finds its logs.
	RequestID string `json:"requestId"`
	// Late says that this result came after the attempt had lost its lease.
	Late bool `json:"late,omitempty"`
}

// Checkpoint is the saved output of a junction.
type Checkpoint struct {
	Name    string          `json:"name"`
	Output  json.RawMessage `json:"output"`
	SavedAt time.Time       `json:"savedAt"`
}

// Action is something that an operator did to a job, a train or a circuit.
type Action struct {
	// Kind is submit, cancel, requeue, discard, pause, resume or close.
	Kind string    `json:"kind"`
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Note string    `json:"note,omitempty"`
}
