package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shunt/shunt/cmd/shunt/internal/advice"
	"github.com/shunt/shunt/cmd/shunt/internal/console"
	"github.com/shunt/shunt/cmd/shunt/internal/deck"
	"github.com/shunt/shunt/cmd/shunt/internal/devlog"
	"github.com/shunt/shunt/cmd/shunt/internal/english"
	"github.com/shunt/shunt/cmd/shunt/internal/locate"
	"github.com/shunt/shunt/cmd/shunt/internal/watch"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/local"
)

// dev is one run of the local stack.
type dev struct {
	*app
	options               local.Options
	parameters, overrides []string
	verbose               bool
}

func (a *app) devCommand() *cobra.Command {
	d := &dev{app: a}
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run the whole stack on this machine",
		Long: `Build the functions and run template.yaml on this machine until interrupted, with no Docker and no
AWS account. It prints a line for each attempt, rebuilds when a Go file changes, and serves the Deck.

Other commands reach it with --local. Once it is ready, .shunt/local.json says where it is. Its jobs
are kept in memory, and go when it stops.`,
		Example: `  shunt dev
  shunt dev --parameter Mode=in-process --addr 127.0.0.1:4566`,
		Args: noOperands,
		RunE: a.run(func(ctx context.Context, _ []string) error { return d.serve(ctx) }),
	}
	flags := cmd.Flags()
	flags.VarP(nonEmpty(&d.options.Template), "template", "t", "the SAM template's `file` (default: template.yaml, here or above)")
	flags.StringArrayVar(&d.parameters, "parameter", nil, "set a parameter of the template, as `NAME=VALUE`; may be repeated")
	flags.StringArrayVar(&d.overrides, "parameter-overrides", nil, "set parameters as SAM does, with `pairs` like \"A=1 B=2\"")
	flags.Var(nonEmpty(&d.options.Addr), "addr", "listen on this `host:port` (default: a free port of 127.0.0.1)")
	flags.BoolVarP(&d.verbose, "verbose", "v", false, "print every line that the functions log")
	cobra.CheckErr(cmd.MarkFlagFilename("template", "yaml", "yml"))
	return cmd
}

func (d *dev) serve(ctx context.Context) error {
	if err := d.prepare(); err != nil {
		return wrongUse{err}
	}
	dir := filepath.Dir(d.options.Template)
	files, err := claimProject(dir)
	if err != nil {
		return err
	}
	defer files.release()
	// The watch starts before the build, so that an edit made during it is not missed.
	tree, err := watch.New(dir, func(path string) bool { return path == d.options.Template || isSource(path) })
	if err != nil {
		return fmt.Errorf("watching %s: %w", dir, err)
	}
	defer tree.Close()

	ctx, stop := interruptible(ctx)
	defer stop()
	began := time.Now()
	d.err.Printf("Building the functions of %s.\n", d.options.Template)
	d.options.OnLog = devlog.Printer{Out: d.out, JSON: d.json, Verbose: d.verbose}.Print
	stack, err := local.Start(ctx, d.options)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil
	case errors.Is(err, local.ErrParameter):
		return wrongUse{err}
	case err != nil:
		return err
	}
	return errors.Join(d.host(ctx, stack, files, tree, began), stack.Close())
}

// prepare completes the options from the flags.
func (d *dev) prepare() (err error) {
	if d.options.Parameters, err = parseParameters(d.parameters, d.overrides); err != nil {
		return err
	}
	path := cmp.Or(d.options.Template, locate.Upwards("template.yaml"))
	if path == "" {
		return advice.With(errors.New("there is no template.yaml here or above"), "Name one with --template, or make a project with `shunt new DIR`.")
	}
	if _, err = os.Stat(path); err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path)) // a walk does not enter a link
	d.options.Template = filepath.Join(dir, filepath.Base(path))
	return err
}

// override matches the first pair of SAM's --parameter-overrides, in its long or its short spelling.
var override = regexp.MustCompile(`^\s*(?:ParameterKey=(\w+),ParameterValue|(\w+))=(?:"([^"]*)"|'([^']*)'|(\S*))\s*`)

func parseParameters(single, overrides []string) (map[string]string, error) {
	parameters := map[string]string{}
	for _, rest := range overrides {
		for rest != "" {
			m := override.FindStringSubmatch(rest)
			if m == nil {
				return nil, fmt.Errorf("--parameter-overrides: %q is not NAME=VALUE", rest)
			}
			parameters[m[1]+m[2]], rest = m[3]+m[4]+m[5], rest[len(m[0]):]
		}
	}
	for _, pair := range single {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--parameter: %q is not NAME=VALUE", pair)
		}
		parameters[name] = value
	}
	return parameters, nil
}

func isSource(path string) bool {
	name := filepath.Base(path)
	return filepath.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") || slices.Contains([]string{"go.mod", "go.sum", "Makefile"}, name)
}

// host serves the Deck of a stack that has started, says where both are, and keeps the functions built.
func (d *dev) host(ctx context.Context, stack *local.Stack, files *projectFiles, tree *watch.Tree, began time.Time) error {
	parts, err := admin.StackOf(stack.Outputs)
	if err != nil {
		return advice.With(err, "Give the template the outputs that Shunt's own has.")
	}
	client, err := admin.New(admin.Config{Stack: parts, AWS: stack.AWS()})
	if err != nil {
		return err
	}
	server, err := deck.Start(deck.Config{Client: client, Stack: stack.Name})
	if err != nil {
		return err
	}
	defer server.Close()

	found := locate.LocalFile{Endpoint: stack.Endpoint, Stack: parts, Region: stack.AWS().Region, DeckURL: server.URL}
	if err := files.publish(found, stack); err != nil {
		return err
	}
	if d.json {
		d.out.JSON(struct {
			Event string `json:"event"`
			locate.LocalFile
		}{"ready", found})
	}
	d.err.Printf("%s in %s. Ctrl-C stops it.\n", console.Green.Of("Ready"), english.Span(time.Since(began)))
	table := d.err.Table("  ")
	table.Row("Endpoint", stack.Endpoint)
	for _, name := range slices.Sorted(maps.Keys(stack.Outputs)) {
		if strings.HasPrefix(stack.Outputs[name], stack.Endpoint) { // a queue's URL
			table.Row(name, stack.Outputs[name])
		}
	}
	table.Row("Deck", server.URL)
	table.Row("Try", "shunt enqueue --local --wait events/order.json")
	table.Flush()
	d.keepBuilt(ctx, stack, tree)
	return nil
}

func (d *dev) keepBuilt(ctx context.Context, stack *local.Stack, tree *watch.Tree) {
	for {
		changed, err := tree.Next(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil { // a change may have been missed, so it counts as one
			d.err.Printf("%s %s\n", console.Yellow.Of("Watching the files:"), err)
		}
		if slices.Contains(changed, d.options.Template) {
			d.err.Printf("%s\n", console.Yellow.Of("The template has changed. Restart `shunt dev` to use it."))
			if len(changed) == 1 {
				continue
			}
		}
		began := time.Now()
		d.err.Printf("Rebuilding.\n")
		switch err := stack.Rebuild(ctx); {
		case ctx.Err() != nil:
			return
		case err != nil:
			d.err.Printf("%s\n", console.Red.Of("The build failed, so the last good one goes on running."))
			d.err.Block("  ", err.Error())
		default:
			d.err.Printf("%s in %s.\n", console.Green.Of("Rebuilt"), english.Span(time.Since(began)))
		}
	}
}
