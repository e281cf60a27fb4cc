package checks

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
)

const schemaPath = "../schema/job-message.schema.json"

// judges returns a function that gives the schema's and the parser's verdicts on a document.
func judges() func(doc string) (schemaErr, parserErr error) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema := compiler.MustCompile(schemaPath)
	return func(doc string) (schemaErr, parserErr error) {
		_, parserErr = job.Parse([]byte(doc))
		return schema.Validate(testkit.Must(jsonschema.UnmarshalJSON(strings.NewReader(doc)))), parserErr
	}
}

func quoted(text string, times int) string { return `"` + strings.Repeat(text, times) + `"` }

func messageWith(key, value string) string {
	return fmt.Sprintf(`{"train": "drill", "input": 1, %q: %s}`, key, value)
}

func TestSchemaAndParserAgree(t *testing.T) {
	t.Parallel()
	valid := []string{
		`{"train": "drill", "input": null}`,
		`{"train": ` + quoted("x", job.MaxTrainBytes) + `, "input": {}}`,
		messageWith("id", `1042`), messageWith("id", `-1.5e3`), messageWith("id", `null`), messageWith("id", quoted("x", job.MaxIDBytes)),
		messageWith("at", `"2028-02-29T09:00:00.123+05:30"`), messageWith("at", `null`),
		messageWith("at", `"2027-01-05T09:00:00\u002B01:00"`), // as .NET writes a plus sign
		messageWith("taskToken", quoted("x", job.MaxTaskTokenBytes)), messageWith("other", `[]`), messageWith("ID", `false`),
	}
	for _, path := range testkit.Must(filepath.Glob("../events/*.json")) {
		valid = append(valid, string(testkit.Must(os.ReadFile(path))))
	}
	for _, example := range decode[struct{ Examples []json.RawMessage }](t, testkit.Must(os.ReadFile(schemaPath))).Examples {
		valid = append(valid, string(example))
	}
	invalid := []string{
		`null`, `[]`, `"drill"`, `{}`, `{"train": "drill"}`, `{"input": 1}`, `{"Train": "drill", "input": 1}`,
		`{"train": "", "input": 1}`, `{"train": null, "input": 1}`, `{"train": 7, "input": 1}`,
		`{"train": ` + quoted("x", job.MaxTrainBytes+1) + `, "input": 1}`,
		messageWith("id", `""`), messageWith("id", `true`), messageWith("id", quoted("x", job.MaxIDBytes+1)),
		messageWith("at", `"2027-01-05T09:00:00"`), messageWith("at", `"2027-02-29T09:00:00Z"`), messageWith("at", `1799139600`),
		messageWith("at", `"2027-01-05t09:00:00z"`), messageWith("at", `"2016-12-31T23:59:60Z"`),
		messageWith("taskToken", `7`), messageWith("taskToken", quoted("x", job.MaxTaskTokenBytes+1)),
	}
	judge := judges()
	for want, docs := range map[bool][]string{true: valid, false: invalid} {
		for _, doc := range docs {
			if schemaErr, parserErr := judge(doc); (schemaErr == nil) != want || (parserErr == nil) != want {
				t.Errorf("%.100s: valid is %v, but the schema says %v, and the parser %v", doc, want, schemaErr, parserErr)
			}
		}
	}
}

func TestWhereSchemaAndParserDiffer(t *testing.T) {
	t.Parallel()
	judge := judges()
	if schemaErr, parserErr := judge(messageWith("id", quoted("é", job.MaxIDBytes))); schemaErr != nil || parserErr == nil {
		t.Errorf("only the parser counts bytes, but the schema says %v, and the parser %v", schemaErr, parserErr)
	}
	if schemaErr, parserErr := judge(messageWith("at", `"2027-01-05T9:00:00,5Z"`)); schemaErr == nil || parserErr != nil {
		t.Errorf("only the parser is lenient with RFC 3339, but the schema says %v, and the parser %v", schemaErr, parserErr)
	}
}

func TestSchemaAndParserAgreeOnRandomMessages(t *testing.T) {
	t.Parallel()
	const seed, messages = 1, 20_000
	random, judge := rand.New(rand.NewPCG(seed, 0)), judges()
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	near := func(limit int) string {
		return quoted(pick("x", " ", `\n`, `\"`, `\u0041`), []int{1, 9, limit - 1, limit, limit + 1}[random.IntN(5)])
	}
	anything := func() string {
		return pick(`null`, `true`, `0`, `-7`, `1e400`, `9007199254740993`, `""`, `"é"`, `[]`, `[null]`, `{}`, `{"train": 1}`)
	}
	likely := map[string]func() string{
		"train": func() string { return near(job.MaxTrainBytes) }, "id": func() string { return near(job.MaxIDBytes) },
		"taskToken": func() string { return near(job.MaxTaskTokenBytes) }, "input": anything, "Input": anything,
		"at": func() string {
			return fmt.Sprintf(`"%04d-%02d-%02d%s%02d:%02d:%02d%s%s"`, random.IntN(10_000), random.IntN(14), random.IntN(33),
				pick("T", "T", "T", " ", "t"), random.IntN(25), random.IntN(61), random.IntN(61),
				pick("", "", ".5", ".123456789012", "."), pick("Z", "Z", "+05:30", "-23:59", "+0530", "+25:00", "z", ""))
		},
	}

	keys, accepted := []string{"train", "input", "id", "at", "taskToken", "Input"}, 0
	for range messages {
		var members []string
		for _, i := range random.Perm(len(keys)) {
			switch key, roll := keys[i], random.IntN(10); {
			case roll < 7:
				members = append(members, fmt.Sprintf("%q: %s", key, likely[key]()))
			case roll < 8:
				members = append(members, fmt.Sprintf("%q: %s", key, anything()))
			}
		}
		doc := "{" + strings.Join(members, ", ") + "}"
		schemaErr, parserErr := judge(doc)
		if (schemaErr == nil) != (parserErr == nil) {
			t.Fatalf("%s\nthe schema says %v\nthe parser says %v", doc, schemaErr, parserErr)
		} else if schemaErr == nil {
			accepted++
		}
	}
	if accepted < messages/20 || accepted > messages-messages/20 {
		t.Errorf("%d of %d messages are valid, so one side is hardly tried", accepted, messages)
	}
}
