package tests

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	link      = regexp.MustCompile(`\]\(([^)\s:]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

func pages() map[string]string {
	all := map[string]string{}
	for _, path := range append(testkit.Must(filepath.Glob("../docs/*.md")), testkit.Must(filepath.Glob("../*.md"))...) {
		all[path] = string(testkit.Must(os.ReadFile(path)))
	}
	return all
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestEveryExampleInTheDocsIsCompiledOrParsed(t *testing.T) {
	var sources strings.Builder
	if err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") {
			sources.WriteString(words(string(testkit.Must(os.ReadFile(path)))))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for path, page := range pages() {
		for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
			switch language, code := block[1], block[2]; {
			case language == "go" && !strings.Contains(sources.String(), words(code)):
				t.Errorf("%s: no Go file holds\n%s", path, code)
			case language == "json" && !json.Valid([]byte(code)):
				t.Errorf("%s: this is not JSON:\n%s", path, code)
			case language == "json" && strings.HasPrefix(code, `{"train"`):
				if _, err := job.Parse([]byte(code)); err != nil {
					t.Errorf("%s: %v in\n%s", path, err, code)
				}
			}
		}
	}
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	anchor := func(title string) string {
		return strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(title), ""), " ", "-")
	}
	all := pages()
	for path, page := range all {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			file, fragment, _ := strings.Cut(match[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			_, err := os.Stat(target)
			found := err == nil && fragment == ""
			for _, title := range heading.FindAllStringSubmatch(all[target], -1) {
				found = found || anchor(title[1]) == fragment
			}
			if !found {
				t.Errorf("%s links to %s", path, match[1])
			}
		}
	}
}

func TestTheDocsExplainEachReasonAsTheCodeDoes(t *testing.T) {
	page := pages()["../docs/reasons.md"]
	for _, reason := range job.Reasons() {
		if !strings.Contains(page, "| `"+string(reason)+"` | "+reason.Meaning()+" | "+reason.Advice()+" |") {
			t.Errorf("docs/reasons.md has no row that matches %s", reason)
		}
	}
}
