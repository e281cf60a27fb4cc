package deck

import (
	"fmt"
	"math"
	"time"

	"github.com/shunt/shunt/cmd/shunt/internal/counted"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/pkg/admin"
)

// chart is stacked bars over time. Across, it is laid out in percentages, so that it fits any width and its text does not
// scale; down, in pixels.
type chart struct {
	ID, Title, Empty string
	Total            int
	// Series are the names that occur, from the bottom of a bar up.
	Series []share
	// Columns are the steps in which something happened.
	Columns []column
	Levels  []level
	Ticks   []tick
	// Partial is the width, from the left, in which the counts are lower bounds.
	Partial string
	// Bounded has the names whose counts are lower bounds.
	Bounded map[string]bool
}

type column struct {
	Label    string
	X, Width string
	// Counts follow the chart's Series.
	Counts []int
	Bars   []bar
}

type bar struct {
	Name      string
	Count     int
	Y, Height float64
}

type level struct {
	Y     float64
	Label string
}

type tick struct{ X, Label string }

const plotHeight = 150

func newChart[K ~string](stats admin.Stats, names []K, partial map[K]time.Time, pick func(admin.Counts) map[K]int) chart {
	totals := pick(stats.Counts)
	c := chart{Total: counted.Sum(totals), Bounded: map[string]bool{}}
	var partialUntil time.Time
	for name, until := range partial {
		if c.Bounded[string(name)] = true; until.After(partialUntil) {
			partialUntil = until
		}
	}
	for _, name := range names {
		if totals[name] > 0 {
			c.Series = append(c.Series, share{string(name), totals[name], c.Total})
		}
	}
	tallest := 0
	for _, step := range stats.Series {
		tallest = max(tallest, counted.Sum(pick(step.Counts)))
	}
	top := 2 * roundUp((tallest+1)/2)
	c.Levels = []level{{0, short(top)}, {plotHeight / 2, short(top / 2)}, {plotHeight, "0"}}

	steps, length := len(stats.Series), time.Duration(stats.StepSeconds)*time.Second
	every, layout := tickInterval(steps, length)
	for i, step := range stats.Series {
		col := column{Label: step.At.UTC().Format("2 Jan 15:04"), X: percent(10*i+1, 10*steps), Width: percent(8, 10*steps)}
		y := float64(plotHeight)
		for _, series := range c.Series {
			n := pick(step.Counts)[K(series.Name)]
			if col.Counts = append(col.Counts, n); n > 0 {
				height := max(math.Round(plotHeight*float64(n)/float64(top)), 1)
				y -= height
				col.Bars = append(col.Bars, bar{series.Name, n, y, height})
			}
		}
		if len(col.Bars) > 0 {
			c.Columns = append(c.Columns, col)
		}
		if !step.At.After(partialUntil) {
			c.Partial = percent(i+1, steps)
		}
		if i > steps/20 && step.At.Truncate(every).Equal(step.At) { // further left, it would meet the axis's own label
			c.Ticks = append(c.Ticks, tick{percent(i, steps), step.At.UTC().Format(layout)})
		}
	}
	return c
}

// tickInterval returns a round length of time that is a whole number of steps, and the layout of its ticks.
func tickInterval(steps int, step time.Duration) (every time.Duration, layout string) {
	const mostTicks = 5
	least := time.Duration(steps) * step / mostTicks
	for _, minutes := range []time.Duration{1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720} {
		if every = minutes * time.Minute; every >= least && every%step == 0 {
			return every, "15:04"
		}
	}
	unit := max(step, 24*time.Hour)
	return (least/unit + 1) * unit, "2 Jan"
}

// roundUp returns the least round number that is no less than n.
func roundUp(n int) int {
	for scale := 1; ; scale *= 10 {
		for _, tenths := range []int{10, 12, 15, 20, 25, 30, 40, 50, 60, 80} {
			if round := tenths * scale / 10; round >= n {
				return round
			}
		}
	}
}

func short(n int) string {
	if n >= 1000 {
		return fmt.Sprintf("%gk", float64(n)/1000)
	}
	return english.Number(n)
}
