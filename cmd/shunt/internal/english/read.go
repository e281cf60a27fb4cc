package english

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

var days = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?)d(.*)$`)

// ParseSpan is time.ParseDuration with days.
func ParseSpan(text string) (time.Duration, error) {
	var whole time.Duration
	if m := days.FindStringSubmatch(text); m != nil {
		hours, _ := time.ParseDuration(m[1] + "h") // the pattern has checked it
		if whole, text = 24*hours, m[2]; text == "" {
			text = "0"
		}
	}
	rest, err := time.ParseDuration(text)
	if err != nil || rest < 0 || whole+rest <= 0 {
		return 0, errors.New("it must be a length of time, such as 90s, 6h or 7d")
	}
	return whole + rest, nil
}

// Spelt returns the name that text is in any letter case, or else text.
func Spelt[T ~string](text string, names []T) T {
	for _, name := range names {
		if strings.EqualFold(text, string(name)) {
			return name
		}
	}
	return T(text)
}
