package local

import (
	"context"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/shunt/shunt/pkg/local/internal/awsapi"
	"github.com/shunt/shunt/pkg/local/internal/gateway"
	"github.com/shunt/shunt/pkg/local/internal/template"
)

const dummySecret = "local"

// inherited is all that a function sees of the developer's environment.
var inherited = []string{"PATH", "TMPDIR", "LANG", "GOCOVERDIR", "GORACE", "GOTRACEBACK"}

// AWS configures clients for the stack: its endpoint, its region and dummy credentials.
// It reads nothing from the environment or from ~/.aws.
func (s *Stack) AWS() aws.Config {
	return aws.Config{
		Region:       awsapi.Region,
		BaseEndpoint: aws.String(s.Endpoint),
		HTTPClient:   s.client,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: gateway.AccessKey(""), SecretAccessKey: dummySecret}, nil
		}),
	}
}

// Functions returns the logical ids of the template's functions, sorted.
func (s *Stack) Functions() []string { return slices.Sorted(maps.Keys(s.resolved.Functions)) }

// Environment returns the variables that the template gives a function, with AWS_ENDPOINT_URL set to the
// stack's endpoint, as `sam local` needs them. It returns nil if there is no such function.
func (s *Stack) Environment(logicalID string) map[string]string {
	f := s.resolved.Functions[logicalID]
	if f == nil {
		return nil
	}
	env := maps.Clone(f.Environment)
	env["AWS_ENDPOINT_URL"] = s.Endpoint
	return env
}

// processEnvironment lists variables from the weakest to the strongest; of two with one name, the later holds.
func (s *Stack) processEnvironment(f *template.Function, extra map[string]string) []string {
	var env []string
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	lambda := map[string]string{
		"_HANDLER":                        "bootstrap",
		"AWS_DEFAULT_REGION":              awsapi.Region,
		"AWS_REGION":                      awsapi.Region,
		"AWS_LAMBDA_FUNCTION_MEMORY_SIZE": strconv.Itoa(f.MemoryMB),
		"AWS_LAMBDA_FUNCTION_NAME":        f.Name,
		"AWS_LAMBDA_FUNCTION_VERSION":     "$LATEST",
		"AWS_LAMBDA_INITIALIZATION_TYPE":  "on-demand",
		"AWS_LAMBDA_LOG_FORMAT":           f.LogFormat,
		"AWS_LAMBDA_LOG_GROUP_NAME":       "/aws/lambda/" + f.Name,
		"AWS_LAMBDA_LOG_LEVEL":            f.LogLevel,
		"AWS_LAMBDA_LOG_STREAM_NAME":      "local",
		"HOME":                            s.scratch,
		"TZ":                              ":UTC",
	}
	maps.DeleteFunc(lambda, func(_, value string) bool { return value == "" })
	confinement := map[string]string{
		"AWS_ACCESS_KEY_ID":           gateway.AccessKey(f.ID),
		"AWS_SECRET_ACCESS_KEY":       dummySecret,
		"AWS_SESSION_TOKEN":           dummySecret,
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_ENDPOINT_URL":            s.Endpoint,
	}
	for _, layer := range []map[string]string{lambda, f.Environment, extra, confinement} {
		for name, value := range layer {
			env = append(env, name+"="+value)
		}
	}
	return env
}
