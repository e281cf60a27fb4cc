package tests

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
)

const module = "github.com/shunt/shunt/"

// links returns the packages that a package links, or their modules, apart from the standard library.
func links(pkg, field string) []string {
	list := exec.Command("go", "list", "-deps", "-tags", "lambda.norpc", "-f", "{{if not .Standard}}{{"+field+"}}{{end}}", module+pkg)
	return slices.Compact(slices.Sorted(strings.FieldsSeq(string(testkit.Must(list.Output())))))
}

func TestEachFunctionLinksOnlyWhatItCalls(t *testing.T) {
	const sdk = "github.com/aws/aws-sdk-go-v2"
	base := []string{"github.com/shunt/shunt", sdk, "github.com/aws/smithy-go"}
	function := append(slices.Clone(base), "github.com/aws/aws-lambda-go", "github.com/goccy/go-json", sdk+"/service/dynamodb")
	sweeper := append(slices.Clone(function), "github.com/cespare/xxhash/v2", sdk+"/service/sqs", sdk+"/service/sfn")
	for pkg, want := range map[string][]string{
		"functions/worker":     function,
		"functions/invoker":    append(slices.Clone(sweeper), sdk+"/service/lambda"),
		"functions/deadletter": sweeper,
		"functions/reaper":     sweeper,
		"pkg/producer":         append(base, sdk+"/service/sqs"),
	} {
		got := slices.DeleteFunc(links(pkg, ".Module.Path"), func(m string) bool {
			return strings.HasPrefix(m, sdk) && (strings.Contains(m, "/internal/") || strings.HasSuffix(m, "/eventstream")) // the clients' own parts
		})
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("%s links %v, want %v", pkg, got, want)
		}
	}
}

func TestTheCoreIsOnTheStandardLibraryAlone(t *testing.T) {
	for _, pkg := range []string{"pkg/failure", "pkg/job", "pkg/train", "pkg/internal/host", "pkg/internal/decide", "functions/trains"} {
		if got := links(pkg, ".Module.Path"); len(got) != 1 {
			t.Errorf("%s links %v", pkg, got)
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	layers := []string{
		"pkg/failure", "pkg/job", "pkg/internal/run", "pkg/train", "pkg/internal/decide", "pkg/internal/store", "pkg/internal/queue",
		"pkg/internal/engine", "pkg/admin", "pkg/invoker", "pkg/sweeper",
	}
	for i, pkg := range layers {
		linked := links(pkg, ".ImportPath")
		for _, above := range layers[i+1:] {
			if slices.Contains(linked, module+above) {
				t.Errorf("%s imports %s", pkg, above)
			}
		}
	}
}
