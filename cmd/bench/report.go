package main

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"
)

// measures are the rows of the report. A target is how many times better than Powertools Shunt aims to be.
var measures = []struct {
	name, unit        string
	of                func(figures) float64
	inProcess, remote float64
}{
	{"CPU per job, 10 × 1 KB", "µs", func(f figures) float64 { return f.CPUPerJob }, 4, 2},
	{"CPU per job, 100 KB", "µs", func(f figures) float64 { return f.CPUPerLargeJob }, 2, 0},
	{"peak memory", "MiB", func(f figures) float64 { return f.PeakMemory }, 4, 4},
	{"cold start", "ms", func(f figures) float64 { return f.ColdStart }, 5, 3},
}

// report compares the figures only if they are of a run that is long enough to judge by.
func report(out io.Writer, all map[string]figures, footprints []footprint, judge bool) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, "MEDIANS\tPOWERTOOLS\tPLAIN GO\tSHUNT IN PROCESS\tSHUNT REMOTE")
	for _, m := range measures {
		fmt.Fprint(w, m.name)
		for _, name := range []string{powertools, bare, inProcess, remote} {
			fmt.Fprintf(w, "\t%.1f %s", m.of(all[name]), m.unit)
		}
		fmt.Fprintln(w)
	}

	if judge {
		compare(w, all)
	}

	fmt.Fprintln(w, "\nFUNCTION\tLOAD\tPEAK MEMORY\tLIMIT")
	for _, f := range footprints {
		fmt.Fprintf(w, "%s\t%s\t%.1f MiB\t%d MiB\n", f.function, f.load, f.peakMiB, f.limitMiB)
	}
	return w.Flush()
}

func compare(w io.Writer, all map[string]figures) {
	fmt.Fprintln(w, "\nTIMES BETTER THAN POWERTOOLS\tPLAIN GO\tSHUNT IN PROCESS\tSHUNT REMOTE")
	for _, m := range measures {
		against := func(name string, target float64) string {
			return verdict(m.of(all[powertools])/m.of(all[name]), target)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", m.name, against(bare, 0), against(inProcess, m.inProcess), against(remote, m.remote))
	}
}

// verdict rounds a ratio down, so that one which misses its target never reads as equal to it.
func verdict(ratio, target float64) string {
	shown := fmt.Sprintf("%.1fx", math.Floor(10*ratio)/10)
	switch {
	case target == 0:
		return shown
	case ratio >= target:
		return fmt.Sprintf("%s, meets %gx", shown, target)
	default:
		return fmt.Sprintf("%s, SHORT of %gx", shown, target)
	}
}
