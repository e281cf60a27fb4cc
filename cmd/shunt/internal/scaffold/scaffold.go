// Package scaffold makes a new project out of Shunt's own files.
package scaffold

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/shunt/shunt"
)

const (
	shuntModule = "github.com/shunt/shunt"
	// libraryDir is inside the project, because `sam build` copies the project and nothing else.
	libraryDir = "third_party/shunt"
)

// ErrRefused means that no project can be made as it was asked for.
var ErrRefused = errors.New("cannot make the project")

//go:embed readme.md
var readme string

// Options describe a project.
type Options struct {
	// Dir must be absent, or hold nothing but .git.
	Dir string
	// Module is the project's module path. Default: the project's name, which comes from Dir.
	Module string
	// Checkout is a checkout of Shunt to build against. Default: a copy of the library, put in the project.
	Checkout string
}

// Project is what was made.
type Project struct {
	Dir    string `json:"dir"`
	Module string `json:"module"`
	Stack  string `json:"stack"`
	// Library is where the project finds Shunt.
	Library string `json:"library"`
}

// files are contents by slash-separated path.
type files map[string][]byte

// Create writes a project, with no network. If it fails, it leaves nothing behind.
func Create(o Options) (Project, error) {
	p, source, err := resolve(o)
	if err != nil {
		return p, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	all, err := p.render(source)
	if err != nil {
		return p, err
	}
	return p, all.write(p.Dir)
}

func resolve(o Options) (p Project, source fs.FS, err error) {
	if p.Dir, err = filepath.Abs(o.Dir); err != nil {
		return p, nil, err
	}
	entries, err := os.ReadDir(p.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return p, nil, err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != ".git" }) {
		return p, nil, fmt.Errorf("%s is not empty; name a new directory", o.Dir)
	}
	p.Stack = stackName(filepath.Base(p.Dir))
	p.Module = cmp.Or(o.Module, p.Stack)
	if err := module.CheckImportPath(p.Module); err != nil {
		return p, nil, fmt.Errorf("%w; give a module path such as example.com/%s", err, p.Stack)
	}
	if p.Module == shuntModule {
		return p, nil, errors.New("that module path is Shunt's own; give another")
	}
	if o.Checkout == "" {
		p.Library = "./" + libraryDir
		return p, shunt.Source(), nil
	}
	if p.Library, err = filepath.Abs(o.Checkout); err != nil {
		return p, nil, err
	}
	source = os.DirFS(p.Library)
	if mod, _ := fs.ReadFile(source, "go.mod"); modfile.ModulePath(mod) != shuntModule {
		return p, nil, fmt.Errorf("%s is not a checkout of Shunt: it has no go.mod for %s", o.Checkout, shuntModule)
	}
	return p, source, nil
}

var notInStackName = regexp.MustCompile(`[^a-z0-9]+`)

// stackName makes a name that CloudFormation accepts.
func stackName(dir string) string {
	const longest = 64
	name := strings.Trim(notInStackName.ReplaceAllString(strings.ToLower(dir), "-"), "-")
	if name == "" || name[0] <= '9' {
		name = "jobs-" + name
	}
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}

var (
	stackSetting = regexp.MustCompile(`(?m)^stack_name = .*$`)
	// ownTargets is the Makefile's paragraph that brings in the targets for work on Shunt itself.
	ownTargets   = regexp.MustCompile(`(?m)\n(^#.*\n)*^-include project\.mk\n`)
	onlyForTests = regexp.MustCompile(`_test\.go$|/testdata/|/testsupport/`)
)

func (p Project) render(source fs.FS) (files, error) {
	project, err := read(source, "functions", "events", "template.yaml", "Makefile", "samconfig.toml", ".gitignore", "go.mod", "go.sum")
	if err != nil {
		return nil, err
	}
	for name, content := range project {
		if path.Ext(name) == ".go" {
			content = bytes.ReplaceAll(content, []byte(`"`+shuntModule+"/functions"), []byte(`"`+p.Module+"/functions"))
			if project[name], err = format.Source(content); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	project["samconfig.toml"] = stackSetting.ReplaceAllLiteral(project["samconfig.toml"], fmt.Appendf(nil, "stack_name = %q", p.Stack))
	project["Makefile"] = ownTargets.ReplaceAllLiteral(project["Makefile"], nil)
	project["README.md"] = []byte(strings.NewReplacer("{{name}}", p.Stack, "{{library}}", p.Library).Replace(readme))
	if project["go.mod"], err = p.goMod(project["go.mod"]); err != nil || filepath.IsAbs(p.Library) {
		return project, err
	}

	library, err := read(source, "pkg", "go.mod", "go.sum")
	for name, content := range library {
		if !onlyForTests.MatchString(name) {
			project[path.Join(libraryDir, name)] = content
		}
	}
	return project, err
}

// goMod keeps all of Shunt's requirements, so that the project builds with the versions that Shunt was tested with.
func (p Project) goMod(shunts []byte) ([]byte, error) {
	mod, err := modfile.Parse("go.mod", shunts, nil)
	if err != nil {
		return nil, err
	}
	required := []*modfile.Require{{Mod: module.Version{Path: shuntModule, Version: "v0.0.0"}}}
	for _, r := range mod.Require {
		required = append(required, &modfile.Require{Mod: r.Mod, Indirect: true})
	}
	own := new(modfile.File)
	if err := errors.Join(own.AddModuleStmt(p.Module), own.AddGoStmt(mod.Go.Version)); err != nil {
		return nil, err
	}
	own.SetRequireSeparateIndirect(required)
	if err := own.AddReplace(shuntModule, "", p.Library, ""); err != nil {
		return nil, err
	}
	return own.Format()
}

// read returns the files at and below the roots, less the hidden ones below.
func read(source fs.FS, roots ...string) (files, error) {
	found := files{}
	for _, root := range roots {
		err := fs.WalkDir(source, root, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.Contains(name, "/.") {
				found[name], err = fs.ReadFile(source, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// write fills dir in place, since it may be someone's working directory.
func (f files) write(dir string) (err error) {
	var made []string // the topmost of what was not there before
	defer func() {
		if err != nil {
			for _, path := range made {
				err = errors.Join(err, os.RemoveAll(path))
			}
		}
	}()
	for name, content := range f {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if top := topmostMissing(path); top != "" {
			made = append(made, top)
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func topmostMissing(path string) (top string) {
	for {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return top
		}
		top, path = path, filepath.Dir(path)
	}
}
