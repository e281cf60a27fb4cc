package envelope

import (
	"bytes"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/shunt/shunt/pkg/internal/fastjson"
)

// Fingerprint is equal for two jobs with the same train and the same JSON value as input, whatever their spacing, key
// order, escapes and spelling of numbers. input must be valid JSON. It is stored, so its values must never change.
//
// It takes one pass and does not sort: an object's hash is the sum of its members'. So a key that is repeated
// counts each time. It exposes mistakes, and is no defence against a producer that seeks a collision.
func Fingerprint(train string, input []byte) string {
	s := scanner{doc: input}
	return strconv.FormatUint(mix(xxhash.Sum64String(train), s.value()), 36)
}

// mix combines two hashes, in order.
func mix(a, b uint64) uint64 { return scramble(scramble(a) ^ b) }

// scramble is a step of SplitMix64, in which every bit of x bears on every bit of the result.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

type scanner struct {
	doc []byte
	at  int
	// escape is where the next backslash is, or was when that was last looked for.
	escape  int
	scratch []byte
}

// next skips spaces and separators, which say nothing in valid JSON, and returns the byte that follows.
func (s *scanner) next() byte {
	for c := s.doc[s.at]; c <= ' ' || c == ',' || c == ':'; c = s.doc[s.at] {
		s.at++
	}
	return s.doc[s.at]
}

func (s *scanner) value() (sum uint64) {
	switch kind := s.next(); kind {
	case '{', '[':
		for s.at++; s.next() != '}' && s.doc[s.at] != ']'; {
			if kind == '{' {
				sum += mix(s.value(), s.value())
			} else {
				sum = mix(sum, s.value())
			}
		}
		s.at++
		return mix(uint64(kind), sum)
	case '"':
		return s.text()
	case 't', 'n':
		s.at += len("true")
		return uint64(kind)
	case 'f':
		s.at += len("false")
		return uint64(kind)
	default:
		return s.number()
	}
}

func (s *scanner) text() uint64 {
	start := s.at
	s.at += 1 + bytes.IndexByte(s.doc[start+1:], '"') + 1
	if s.escape <= start {
		before, _, _ := bytes.Cut(s.doc[start:], []byte{'\\'})
		s.escape = start + len(before)
	}
	if s.escape >= s.at {
		return xxhash.Sum64(s.doc[start+1 : s.at-1])
	}
	for s.at = s.escape; s.doc[s.at] != '"'; s.at++ {
		if s.doc[s.at] == '\\' {
			s.at++
		}
	}
	s.at++
	s.scratch = fastjson.AppendUnquoted(s.scratch[:0], s.doc[start:s.at])
	return xxhash.Sum64(s.scratch)
}

// number hashes the significant digits and the power of ten, so that 1.50 is 15e-1 and nothing is rounded.
func (s *scanner) number() uint64 {
	s.scratch = s.scratch[:0]
	var sign, power, step int64
	// The characters from '-' to '9' are the digits, the point, and a slash that cannot stand here.
	for ; s.at < len(s.doc) && '-' <= s.doc[s.at] && s.doc[s.at] <= '9'; s.at++ {
		switch c := s.doc[s.at]; c {
		case '-':
			sign = 1
		case '.':
			step = -1
		default:
			s.scratch, power = append(s.scratch, c), power+step
		}
	}
	if s.at < len(s.doc) && s.doc[s.at]|0x20 == 'e' {
		rest := s.doc[s.at+1:]
		length := len(rest) - len(bytes.TrimLeft(rest, "+-0123456789"))
		exponent, _ := strconv.ParseInt(string(rest[:length]), 10, 48) // one out of range comes back as the nearest
		power, s.at = power+exponent, s.at+1+length
	}
	digits := s.scratch
	for len(digits) > 0 && digits[0] == '0' {
		digits = digits[1:]
	}
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits, power = digits[:len(digits)-1], power+1
	}
	if len(digits) == 0 {
		return '0'
	}
	return mix(xxhash.Sum64(digits), uint64(power<<1|sign))
}
