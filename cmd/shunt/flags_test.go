package main

import (
	"maps"
	"testing"
	"time"

	"github.com/shunt/shunt/cmd/shunt/internal/english"
)

func TestALengthOfTimeMayHaveDays(t *testing.T) {
	const refused = 0
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "3d": 72 * time.Hour, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour,
		"": refused, "5": refused, "-1h": refused, "0d": refused, "1d-1h": refused, "999999d": refused,
	} {
		if got, err := english.ParseSpan(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
}

func TestParametersMayBeSpelledAsForSAM(t *testing.T) {
	got, err := parseParameters([]string{"A=x=y z"}, []string{`A=1 B="two words" ParameterKey=C,ParameterValue=3 D=`})
	if want := map[string]string{"A": "x=y z", "B": "two words", "C": "3", "D": ""}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}
