// Bench measures Shunt beside Powertools for AWS Lambda and a plain Go function, on one job and in one run.
// docs/performance.md has the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

const usage = `Usage: go run ./cmd/bench [--json] [--quick]

Measures Shunt beside Powertools for AWS Lambda (TypeScript) and a plain Go
function. It needs Linux, make, node and npm, and no AWS account. It fails if a
contender skips work or one of Shunt's functions outgrows its memory. A missed
speed target is reported, and is no failure.

  --json   print one object with the keys powertools, bare, inProcess and remote:
             cpuPerJob       microseconds, in batches of 10 jobs of 1 KB
             cpuPerLargeJob  microseconds, for one job of 100 KB
             peakMemory      MiB resident, with the 1 KB jobs
             coldStart       milliseconds from exec to the first job settled
  --quick  make every check on a short run, whose figures cannot be compared
`

func main() {
	asJSON, quick := flag.Bool("json", false, ""), flag.Bool("quick", false, "")
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage) }
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	p := fullPlan
	if *quick {
		p = quickPlan
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, p, *asJSON, os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, p plan, asJSON bool, stdout, progress io.Writer) error {
	if runtime.GOOS != "linux" {
		return errors.New("it needs Linux: it reads each process's CPU clock and peak memory as only Linux gives them, " +
			"and on macOS Go would not trust the benchmark's certificate without a change to your keychain")
	}
	dir, err := os.MkdirTemp("", "shunt-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	fmt.Fprintln(progress, "building the contenders")
	f, err := prepare(ctx, dir)
	if err != nil {
		return err
	}
	figures, err := p.measure(ctx, f.contenders, progress)
	if err != nil {
		return err
	}
	fmt.Fprintln(progress, "checking memory limits")
	footprints, err := f.footprints(ctx, p)
	if err != nil {
		return err
	}

	if asJSON {
		err = json.NewEncoder(stdout).Encode(figures)
	} else {
		err = report(stdout, figures, footprints, p == fullPlan)
	}
	if p != fullPlan {
		fmt.Fprintln(progress, "a quick run leaves Node's compiler cold and its heap small, so do not compare these figures")
	}
	return errors.Join(err, overLimit(footprints))
}
