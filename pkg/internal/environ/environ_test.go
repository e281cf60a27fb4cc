package environ_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/environ"
)

type vars = map[string]string

func envOf(variables vars) *environ.Env {
	return environ.New(func(name string) string { return variables[name] })
}

func wantProblems(t *testing.T, env *environ.Env, problems ...string) {
	t.Helper()
	var lines []string
	if err := env.Err(); err != nil {
		lines = strings.Split(err.Error(), "\n")
	}
	if len(lines) != len(problems) {
		t.Fatalf("got problems %q, want %q", lines, problems)
	}
	for i, want := range problems {
		if !strings.Contains(lines[i], want) {
			t.Errorf("got %q, want %q in it", lines[i], want)
		}
	}
}

func TestReadsTheProcesssEnvironmentByDefault(t *testing.T) {
	t.Setenv("SHUNT_TABLE", "jobs")
	if got := environ.New(nil).Required("SHUNT_TABLE"); got != "jobs" {
		t.Errorf("got %q", got)
	}
}

func TestACountIsItsValueOrTheFallback(t *testing.T) {
	env := envOf(vars{"LEAST": "1", "MOST": "524287"})
	if got := [3]int{env.Count("LEAST", 7), env.Count("MOST", 7), env.Count("UNSET", 7)}; got != [3]int{1, 524287, 7} {
		t.Errorf("got %v", got)
	}
	if set, unset := env.Seconds("LEAST", time.Minute), env.Seconds("UNSET", time.Minute); set != time.Second || unset != time.Minute {
		t.Errorf("got %v and %v", set, unset)
	}
	wantProblems(t, env)
}

func TestABadCountIsRefusedByNameAndValue(t *testing.T) {
	for _, value := range []string{"0", "-1", "1.5", "30s", " 3", "524288", "99999999999999999999"} {
		env := envOf(vars{"N": value})
		env.Count("N", 7)
		wantProblems(t, env, `N is "`+value+`", and must be a whole number from 1 to 524287`)
	}
}

func TestTimingsFollowTheirNameAndTheRetention(t *testing.T) {
	const day = 24 * time.Hour
	retaining := func(t decide.Timings, d time.Duration) decide.Timings { t.Retention = d; return t }
	for _, c := range []struct {
		vars
		want decide.Timings
	}{
		{nil, decide.StandardTimings},
		{vars{"SHUNT_TIMINGS": "standard"}, decide.StandardTimings},
		{vars{"SHUNT_TIMINGS": "short", "SHUNT_RETENTION_DAYS": "3"}, retaining(decide.ShortTimings, 3*day)},
		{vars{"SHUNT_RETENTION_DAYS": "500000"}, retaining(decide.StandardTimings, 36_500*day)}, // which would overflow
	} {
		env := envOf(c.vars)
		if got := env.Timings(); got != c.want {
			t.Errorf("%v: got %+v", c.vars, got)
		}
		wantProblems(t, env)
	}
}

func TestOneStartReportsEveryProblem(t *testing.T) {
	env := envOf(vars{"SHUNT_TIMINGS": "Short", "SHUNT_RETENTION_DAYS": "0"})
	environ.Store(env.AWS(nil), "jobs", env.Timings())
	wantProblems(t, env, "no AWS credentials", "AWS_REGION is not set", "SHUNT_RETENTION_DAYS", `SHUNT_TIMINGS is "Short"`)
}

func TestAGivenConfigurationNeedsNoVariables(t *testing.T) {
	env := envOf(nil)
	if got := env.AWS(&aws.Config{Region: "eu-west-1"}); got.Region != "eu-west-1" {
		t.Errorf("got %+v", got)
	}
	wantProblems(t, env)
}

func TestUnderSAMLocalAnEndpointIsRequired(t *testing.T) {
	env := envOf(vars{"AWS_SAM_LOCAL": "true"})
	env.AWS(&aws.Config{})
	wantProblems(t, env, "would use your real account")

	env = envOf(vars{"AWS_SAM_LOCAL": "true", "AWS_ENDPOINT_URL": "http://127.0.0.1:1"})
	env.AWS(&aws.Config{})
	wantProblems(t, env)
}

func TestTheLoggerFollowsLambdasLevel(t *testing.T) {
	for name, lowest := range map[string]slog.Level{
		"": slog.LevelInfo, "TRACE": slog.LevelDebug, "DEBUG": slog.LevelDebug, "INFO": slog.LevelInfo,
		"WARN": slog.LevelWarn, "ERROR": slog.LevelError, "FATAL": slog.LevelError,
	} {
		logger := envOf(vars{"AWS_LAMBDA_LOG_LEVEL": name}).Logger(nil)
		if !logger.Enabled(t.Context(), lowest) || logger.Enabled(t.Context(), lowest-1) {
			t.Errorf("at %q the lowest level is not %v", name, lowest)
		}
	}
	if given := slog.New(slog.DiscardHandler); envOf(nil).Logger(given) != given {
		t.Error("a given logger was replaced")
	}
}
