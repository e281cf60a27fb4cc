package checks

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/shunt/shunt/internal/testkit"
)

const aslValidator = "node_modules/.bin/asl-validator"

// placeholders fills in the DefinitionSubstitutions that the docs use.
func placeholders(worker, invoker, queueURL string) *strings.Replacer {
	const function = "arn:aws:lambda:us-east-1:000000000000:function:"
	return strings.NewReplacer("${WorkerArn}", function+worker, "${InvokerArn}", function+invoker, "${QueueUrl}", queueURL)
}

// sampleDefinition returns the state machine as the transform leaves it, with the same placeholders as the docs have.
func sampleDefinition(t *testing.T) string {
	t.Helper()
	machine := properties[struct {
		DefinitionString struct {
			Join [2]json.RawMessage `json:"Fn::Join"`
		}
		DefinitionSubstitutions map[string]any
	}](t, transform(t, template), "AWS::StepFunctions::StateMachine")["SampleWorkflow"]

	definition := strings.Join(decode[[]string](t, machine.DefinitionString.Join[1]), "\n")
	for name, intrinsic := range machine.DefinitionSubstitutions {
		value := map[string]string{
			`{"Fn::GetAtt":["WorkerFunction","Arn"]}`:  "${WorkerArn}",
			`{"Fn::GetAtt":["InvokerFunction","Arn"]}`: "${InvokerArn}",
			`{"Ref":"JobQueue"}`:                       "${QueueUrl}",
		}[string(testkit.Must(json.Marshal(intrinsic)))]
		if text, ok := intrinsic.(map[string]any)["Fn::Sub"].(string); ok {
			value = strings.ReplaceAll(text, "${AWS::Partition}", "aws")
		}
		if value == "" {
			t.Fatalf("the definition refers to %v, which this check does not know", intrinsic)
		}
		definition = strings.ReplaceAll(definition, "${"+name+"}", value)
	}
	return definition
}

// documented returns the docs' definitions, by their query language and their first state.
func documented(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, block := range codeBlocks(t, "step-functions.md", "json") {
		d := decode[struct{ QueryLanguage, StartAt string }](t, []byte(block))
		name := strings.TrimSpace(d.QueryLanguage + " " + d.StartAt)
		if all[name] != "" {
			t.Fatalf("two definitions are %q", name)
		}
		all[name] = block
	}
	return all
}

func TestEveryDefinitionIsValid(t *testing.T) {
	t.Parallel()
	testkit.NeedTools(t, "node", aslValidator)
	definitions := documented(t)
	definitions["the template's"] = sampleDefinition(t)
	for name, definition := range definitions {
		t.Run(name, func(t *testing.T) {
			filled := placeholders("worker", "invoker", "https://sqs.us-east-1.amazonaws.com/000000000000/jobs").Replace(definition)
			run(t, nil, aslValidator, "--json-path", writeFile(t, "definition.json", []byte(filled)))
		})
	}
}

// moto cannot run JSONata, so the expressions go through JSONata's own implementation.
func TestJSONataDefinitionsMakeTheSameJobMessages(t *testing.T) {
	t.Parallel()
	testkit.NeedTools(t, "node", aslValidator)
	variables := writeFile(t, "variables.json", []byte(`{"round": 1, "states": {
		"input": {"order": {"sku": "A-1"}, "orders": [{"sku": "A-1"}], "position": "1.7"},
		"result": {"Payload": {}}, "errorOutput": {"Error": "Shunt.Conflict"},
		"context": {
			"Execution": {"Id": "execution", "Input": {"orders": [{"sku": "A-1"}]}}, "State": {"Name": "state"},
			"Task": {"Token": "token"}, "Map": {"Item": {"Index": 7, "Value": {"sku": "A-1"}}}}}}`))
	const message = `{"train":"orders.place","id":"execution/state%s","input":{"sku":"A-1"}%s}`
	definitions := documented(t)
	for name, wants := range map[string][]string{
		"JSONata RunOnWorker":   {fmt.Sprintf(message, "", "")},
		"JSONata RunViaInvoker": {fmt.Sprintf(message, "", "")},
		"JSONata RunViaQueue":   {fmt.Sprintf(message, "", `,"taskToken":"token"`)},
		"JSONata FirstRound":    {fmt.Sprintf(message, "/1.7", ""), `"position":"1.7"`, `"round":2`},
	} {
		evaluated := string(run(t, nil, "node", "jsonata.mjs", writeFile(t, "definition.json", []byte(definitions[name])), variables))
		for _, want := range wants {
			if !strings.Contains(evaluated, want) {
				t.Errorf("%s: no %s in %s", name, want, evaluated)
			}
		}
	}
}
