// Package counted adds up and ranks what has been counted by name.
package counted

import (
	"cmp"
	"maps"
	"slices"
)

// Sum adds the counts up.
func Sum[K comparable](counts map[K]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// MostFirst returns the names by their counts, and in order where those are equal.
func MostFirst[K cmp.Ordered](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}
