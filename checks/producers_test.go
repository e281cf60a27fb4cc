package checks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/local"
)

func TestProducersInOtherLanguages(t *testing.T) {
	t.Parallel()
	s := startStack(t, local.Options{})
	for _, c := range []struct{ tool, file, language string }{{"python", "enqueue.py", "python"}, {"node", "enqueue.mjs", "js"}} {
		t.Run(c.tool, func(t *testing.T) {
			testkit.NeedTools(t, c.tool)
			source := testkit.Must(os.ReadFile("../examples/producers/" + c.file))
			if !slices.Contains(codeBlocks(t, producersPage, c.language), string(source)) {
				t.Errorf("%s does not show %s as it is", producersPage, c.file)
			}
			// Node looks for packages beside the script.
			script := writeFile(t, c.file, source)
			if err := os.Symlink(testkit.Must(filepath.Abs("node_modules")), filepath.Join(filepath.Dir(script), "node_modules")); err != nil {
				t.Fatal(err)
			}
			id := run(t, testkit.Confined(t, s.Endpoint), c.tool, script, s.Outputs["QueueUrl"], c.tool)
			if j := s.await(t, strings.TrimSpace(string(id)), job.Succeeded); j.ID != "place-order-"+c.tool || j.Train != "orders.place" {
				t.Errorf("got %+v", j.Summary)
			}
		})
	}
}
