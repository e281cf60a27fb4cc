package checks

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
)

// deployed is a template after the SAM transform.
type deployed struct {
	text      []byte
	Resources map[string]struct {
		Type, Condition string
		DeletionPolicy  string
		Properties      json.RawMessage
	}
}

func transform(t *testing.T, path string, parameters ...string) deployed {
	t.Helper()
	testkit.NeedTools(t, "python")
	text := run(t, testkit.Confined(t, nowhere), "python", append([]string{"transform.py", path}, parameters...)...)
	d := decode[deployed](t, text)
	d.text = text
	return d
}

// properties decodes those of each resource of a type, of which there must be some.
func properties[T any](t *testing.T, d deployed, kind string) map[string]T {
	t.Helper()
	all := map[string]T{}
	for id, resource := range d.Resources {
		if resource.Type == kind {
			all[id] = decode[T](t, resource.Properties)
		}
	}
	if len(all) == 0 {
		t.Fatalf("the template has no %s", kind)
	}
	return all
}

func findings(t *testing.T, path string, parameters ...string) string {
	t.Helper()
	testkit.NeedTools(t, "python")
	return string(run(t, testkit.Confined(t, nowhere), "python", append([]string{"lint.py", path}, parameters...)...))
}

// lint checks a template both as it is written and as CloudFormation gets it.
func lint(t *testing.T, path string, parameters ...string) {
	t.Helper()
	for _, file := range []string{path, writeFile(t, "transformed.json", transform(t, path, parameters...).text)} {
		if found := findings(t, file, parameters...); found != "" {
			t.Errorf("%s:\n%s", filepath.Base(file), found)
		}
	}
}

func TestLinterFindsMistakesInTheTemplate(t *testing.T) {
	t.Parallel()
	broken := strings.NewReplacer(
		"BillingMode:", "BilingMode:",
		"SHUNT_TIMINGS: !Ref Timings", "SHUNT_TIMINGS: !Ref Timings\n        CYCLE: !Ref SampleWorkflow",
	).Replace(string(testkit.Must(os.ReadFile(template))))
	found := findings(t, writeFile(t, "template.yaml", []byte(broken)), "Mode=sideways")
	for _, want := range []string{"BilingMode", "Circular", "Parameters/Mode"} {
		if !strings.Contains(found, want) {
			t.Errorf("nothing about %q in\n%s", want, found)
		}
	}
}

func TestTemplatePassesTheTransformAndTheLinter(t *testing.T) {
	t.Parallel()
	optional := []string{"QueueTrain=drill", "QueueEnvelope=sns", "AlarmTopicArn=arn:aws:sns:us-east-1:123456789012:alarms"}
	for _, mode := range []string{"Mode=remote", "Mode=in-process"} {
		t.Run(mode, func(t *testing.T) { lint(t, template, mode) })
		t.Run(mode+" with the optional parameters", func(t *testing.T) { lint(t, template, append(optional, mode)...) })
	}
}

func TestTwoStacksFitInOneRegion(t *testing.T) {
	t.Parallel()
	names := []string{
		"Name", "AlarmName", "DashboardName", "LogGroupName", "ManagedPolicyName", "QueueName", "RoleName", "StateMachineName", "TableName",
	}
	for id, resource := range transform(t, template).Resources {
		for name, value := range decode[map[string]any](t, resource.Properties) {
			if _, fixed := value.(string); fixed && (slices.Contains(names, name) || name == "FunctionName") {
				t.Errorf("%s has the same %s in every stack: %v", id, name, value)
			}
		}
	}
}

func TestNoRoleReachesBeyondTheStack(t *testing.T) {
	t.Parallel()
	type document struct {
		Statement []struct{ Effect, Action, Resource any }
	}
	d := transform(t, template)
	documents := map[string][]document{}
	for id, policy := range properties[struct{ PolicyDocument document }](t, d, "AWS::IAM::ManagedPolicy") {
		documents[id] = append(documents[id], policy.PolicyDocument)
	}
	for id, role := range properties[struct {
		Policies []struct{ PolicyDocument document }
	}](t, d, "AWS::IAM::Role") {
		for _, policy := range role.Policies {
			documents[id] = append(documents[id], policy.PolicyDocument)
		}
	}
	for id, all := range documents {
		for _, document := range all {
			for _, s := range document.Statement {
				actions, resources := string(testkit.Must(json.Marshal(s.Action))), string(testkit.Must(json.Marshal(s.Resource)))
				answersTokens := actions == `["states:SendTaskSuccess","states:SendTaskFailure"]`
				if s.Effect == "Allow" && !answersTokens && strings.Contains(actions+resources, "*") {
					t.Errorf("%s allows %s on %s", id, actions, resources)
				}
			}
		}
	}
	for _, match := range regexp.MustCompile(`:aws:policy/[^"]+`).FindAll(d.text, -1) {
		if !bytes.HasSuffix(match, []byte("/AWSLambdaBasicExecutionRole")) {
			t.Errorf("a role has AWS's managed policy %s", match)
		}
	}
}

// `sam build` copies the project elsewhere, and there runs each function's target with ARTIFACTS_DIR set.
func TestSAMBuildMakesEachFunctionItsOwnProgram(t *testing.T) {
	t.Parallel()
	type function struct {
		Architectures    []string
		Runtime, Handler string
	}
	machines := map[string]elf.Machine{"arm64": elf.EM_AARCH64, "x86_64": elf.EM_X86_64}
	functions := properties[function](t, transform(t, template), "AWS::Lambda::Function")
	project := copyProject(t)
	for id, f := range functions {
		artifacts := filepath.Join(t.TempDir(), "with a space")
		run(t, append(os.Environ(), "ARTIFACTS_DIR="+artifacts), "make", "-C", project, "build-"+id)
		if files := testkit.Must(os.ReadDir(artifacts)); len(files) != 1 || f.Handler != "bootstrap" || f.Runtime != "provided.al2023" {
			t.Errorf("%s is %+v, and its artifacts are %v", id, f, files)
		}
		bootstrap := filepath.Join(artifacts, "bootstrap")
		want := "github.com/shunt/shunt/functions/" + strings.ToLower(strings.TrimSuffix(id, "Function"))
		if info := testkit.Must(buildinfo.ReadFile(bootstrap)); info.Path != want || !strings.Contains(info.String(), "GOOS=linux") {
			t.Errorf("%s is not %s for Linux:\n%v", id, want, info)
		}
		program := testkit.Must(elf.NewFile(bytes.NewReader(testkit.Must(os.ReadFile(bootstrap)))))
		if program.Machine != machines[f.Architectures[0]] {
			t.Errorf("%s is built for %v, and runs on %v", id, program.Machine, f.Architectures)
		}
		if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			t.Errorf("%s needs a dynamic linker", id)
		}
	}
}

// copyProject leaves out hidden directories and node_modules, so that a build cannot depend on them.
func copyProject(t *testing.T) string {
	t.Helper()
	dir, project := t.TempDir(), os.DirFS("..")
	err := fs.WalkDir(project, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case !entry.IsDir():
			return os.WriteFile(filepath.Join(dir, path), testkit.Must(fs.ReadFile(project, path)), 0o600)
		case entry.Name() == "node_modules" || entry.Name()[0] == '.':
			return fs.SkipDir
		}
		return os.Mkdir(filepath.Join(dir, path), 0o700)
	})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
