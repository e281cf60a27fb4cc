package checks

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
)

func TestShuntDevServesTheMakeTargets(t *testing.T) {
	t.Parallel()
	project, shunt, addr := copyProject(t), filepath.Join(t.TempDir(), "shunt"), testkit.FreeAddr()
	run(t, nil, "go", "build", "-C", "..", "-o", shunt, "./cmd/shunt")
	// shunt dev builds the functions, so it needs Go's own settings.
	env := testkit.Confined(t, "http://"+addr)
	for name, value := range decode[map[string]string](t, run(t, nil, "go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOENV")) {
		env = append(env, name+"="+value)
	}
	testkit.Serve(t, addr, env, shunt, "dev", "--template", filepath.Join(project, "template.yaml"), "--addr", addr)
	testkit.Eventually(t, "shunt dev is ready", func() bool {
		_, err := os.Stat(filepath.Join(project, ".shunt/local.json"))
		return err == nil
	})

	t.Run("sam-local's environment file points each function at the stack", func(t *testing.T) {
		file := decode[map[string]map[string]string](t, testkit.Must(os.ReadFile(filepath.Join(project, ".shunt/sam-env.json"))))
		functions := properties[struct {
			Environment struct{ Variables map[string]any }
		}](t, transform(t, template), "AWS::Lambda::Function")
		for _, c := range otherEvents {
			env := append(testkit.Confined(t, nowhere), "AWS_ACCESS_KEY_ID="+accessKey(c.function))
			// sam takes from the file only what the template declares, and Docker would resolve the host's name.
			for name := range functions[c.function].Environment.Variables {
				env = append(env, name+"="+strings.Replace(file[c.function][name], "host.docker.internal", "127.0.0.1", 1))
			}
			invoke, _ := emulate(t, c.function, env)
			if got := invoke(c.event); !bytes.Contains(got, []byte(c.answer)) {
				t.Errorf("%s: got %s, want %s in it", c.event, got, c.answer)
			}
		}
	})
	t.Run("the docs point a producer at it", func(t *testing.T) {
		testkit.NeedTools(t, "jq", "python")
		script := `cd "$1"; cp examples/producers/enqueue.py .` + "\n" + codeBlocks(t, producersPage, "sh")[0]
		run(t, testkit.Confined(t, nowhere), "sh", "-ec", script, "sh", project)
		testkit.Eventually(t, "its job has succeeded", func() bool {
			list := run(t, env, "sh", "-ec", `cd "$1"; "$2" list --local --json --state Succeeded`, "sh", project, shunt)
			return bytes.Contains(list, []byte(`"place-order-1042"`))
		})
	})
	t.Run("smoke passes", func(t *testing.T) {
		run(t, env, "make", "-C", project, "smoke", "SHUNT="+shunt, "ARGS=--local")
	})
}
