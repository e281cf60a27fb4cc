package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/job"
)

// parsed is a flag that takes one value. It refuses a second, which would silently replace the first.
type parsed[T any] struct {
	into  *T
	parse func(string) (T, error)
	shown string
	set   bool
}

func (p *parsed[T]) String() string { return p.shown }
func (p *parsed[T]) Type() string   { return "value" }

func (p *parsed[T]) Set(text string) (err error) {
	if p.set && text != p.shown {
		return errors.New("it is given twice, and takes one value")
	}
	p.set, p.shown = true, text
	*p.into, err = p.parse(text)
	return err
}

// nonEmpty refuses "", so that an unset shell variable cannot widen a filter or choose another stack.
func nonEmpty(into *string) *parsed[string] {
	return &parsed[string]{into: into, parse: func(text string) (string, error) {
		if text == "" {
			return "", errors.New("it is empty")
		}
		return text, nil
	}}
}

// atLeast is a whole number, whose default is what into holds.
func atLeast(least int, into *int) *parsed[int] {
	return &parsed[int]{into: into, shown: strconv.Itoa(*into), parse: func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least {
			return 0, fmt.Errorf("it must be a whole number, %d or more", least)
		}
		return n, nil
	}}
}

func positive(into *float64) *parsed[float64] {
	return &parsed[float64]{into: into, parse: func(text string) (float64, error) {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || !(n > 0) || math.IsInf(n, 0) {
			return 0, errors.New("it must be a number above 0")
		}
		return n, nil
	}}
}

func span(into *time.Duration) *parsed[time.Duration] {
	p := &parsed[time.Duration]{into: into, parse: english.ParseSpan}
	if *into > 0 {
		p.shown = into.String()
	}
	return p
}

func parseSince(text string) (time.Time, error) {
	if d, err := english.ParseSpan(text); err == nil {
		return time.Now().Add(-d), nil
	}
	t, err := time.Parse(time.RFC3339, text)
	switch {
	case err != nil:
		return t, errors.New("it must be like 90m, 1h or 3d, or a time with its zone, like 2027-01-05T09:00:00Z")
	case t.After(time.Now()):
		return t, errors.New("it is in the future")
	}
	return t, nil
}

// choice adds a flag whose value is one of a few, in any letter case.
func choice[T ~string](cmd *cobra.Command, into *T, name, usage string, values []T) {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	cmd.Flags().Var(&parsed[T]{into: into, parse: func(text string) (T, error) {
		if value := english.Spelt(text, values); slices.Contains(values, value) {
			return value, nil
		}
		return "", fmt.Errorf("it must be one of %s", strings.Join(names, ", "))
	}}, name, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
}

func windowFlags(cmd *cobra.Command, train *string, since *time.Time, sinceUsage string) {
	cmd.Flags().Var(nonEmpty(train), "train", "only the train of this `name`")
	cmd.Flags().Var(&parsed[time.Time]{into: since, parse: parseSince}, "since", sinceUsage)
}

var groupKey = regexp.MustCompile(`^[0-9a-f]{10}$`)

// filterFlags adds the flags that select jobs. Without states, there is no --state.
func filterFlags(cmd *cobra.Command, f *admin.Filter, states []job.State) {
	cmd.Flags().SortFlags = false
	if states != nil {
		choice(cmd, &f.State, "state", "only jobs in this `state`, such as Dead or Waiting", states)
	}
	choice(cmd, &f.Reason, "reason", "only jobs that died for this `reason`, such as Transient or Zombie", job.Reasons())
	choice(cmd, &f.Class, "class", "only jobs whose latest failure is of this `class`, such as Conflict", failure.Classes())
	windowFlags(cmd, &f.Train, &f.Since, "only jobs that entered their state since `when`: 90m, 1h, 3d or an RFC 3339 time")
	cmd.Flags().Var(&parsed[string]{into: &f.Group, parse: func(text string) (string, error) {
		if text = strings.ToLower(text); !groupKey.MatchString(text) {
			return "", errors.New("it must be a key that `shunt triage` shows")
		}
		return text, nil
	}}, "group", "only the dead jobs of the group with this `key`, from \"shunt triage\"")
}

// operands accepts from least to most arguments, and names what is missing.
func operands(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("%s needs %s", cmd.Name(), what)
		case len(args) > most:
			return fmt.Errorf("%s takes %s, so %q is one too many", cmd.Name(), what, args[most])
		}
		return nil
	}
}

var noOperands = operands(0, 0, "only flags")

var jobFiles = cobra.FixedCompletions([]string{"json", "jsonl", "ndjson"}, cobra.ShellCompDirectiveFilterFileExt)
