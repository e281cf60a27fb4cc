package checks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/local"
)

// watchedMetrics returns those of Shunt's namespace that the dashboard or an alarm names.
func watchedMetrics(t *testing.T) map[string]bool {
	t.Helper()
	d, watched := transform(t, template), map[string]bool{}
	type alarm struct {
		Namespace, MetricName string
		Dimensions            json.RawMessage
		AlarmActions          any
	}
	for id, a := range properties[alarm](t, d, "AWS::CloudWatch::Alarm") {
		if !strings.Contains(fmt.Sprint(a.AlarmActions), "Ref:AlarmTopicArn") {
			t.Errorf("%s does not notify the topic", id)
		}
		if a.Namespace != "Shunt" {
			continue
		}
		watched[a.MetricName] = true
		if got := string(testkit.Must(json.Marshal(a.Dimensions))); got != `[{"Name":"Stack","Value":{"Ref":"AWS::StackName"}}]` {
			t.Errorf("%s has the dimensions %s", id, got)
		}
	}

	body := properties[struct{ DashboardBody map[string]string }](t, d, "AWS::CloudWatch::Dashboard")["Dashboard"].DashboardBody["Fn::Sub"]
	type widget struct{ Properties struct{ Metrics [][]any } }
	for _, w := range decode[struct{ Widgets []widget }](t, []byte(body)).Widgets {
		var metric [4]string // namespace, name, dimension, value
		for _, row := range w.Properties.Metrics {
			for i, cell := range row {
				if text, ok := cell.(string); ok && text != "." {
					metric[i] = text
				}
			}
			if metric[0] != "Shunt" {
				continue
			}
			watched[metric[1]] = true
			if metric[2] != "Stack" || metric[3] != "${AWS::StackName}" {
				t.Errorf("the dashboard shows %v", metric)
			}
		}
	}
	return watched
}

// printedMetrics returns the metrics in a stack's log, and holds each line of them to the embedded format.
func printedMetrics(t *testing.T, s stack) map[string]bool {
	t.Helper()
	printed := map[string]bool{}
	for _, line := range regexp.MustCompile(`(?m)^.*"_aws".*$`).FindAll([]byte(s.log.String()), -1) {
		members := decode[map[string]json.RawMessage](t, line)
		header := decode[struct {
			Timestamp         int64
			CloudWatchMetrics []struct {
				Namespace  string
				Dimensions [][]string
				Metrics    []struct{ Name, Unit string }
			}
		}](t, members["_aws"])
		if time.Since(time.UnixMilli(header.Timestamp)).Abs() > time.Hour || len(header.CloudWatchMetrics) != 1 {
			t.Fatalf("bad header: %s", line)
		}
		d := header.CloudWatchMetrics[0]
		if d.Namespace != "Shunt" || fmt.Sprint(d.Dimensions) != "[[Stack]]" || decode[string](t, members["Stack"]) != s.Name || len(d.Metrics) > 100 {
			t.Fatalf("bad directive: %s", line)
		}
		for _, m := range d.Metrics {
			values := decode[[]float64](t, fmt.Appendf(nil, "[%s]", bytes.Trim(members[m.Name], "[]")))
			if len(values) == 0 || len(values) > 100 || m.Unit != "Count" && m.Unit != "Milliseconds" {
				t.Fatalf("bad metric %s: %s", m.Name, line)
			}
			printed[m.Name] = printed[m.Name] || slices.Max(values) > 0
		}
	}
	return printed
}

func TestDashboardAndAlarmsWatchExactlyWhatTheFunctionsPrint(t *testing.T) {
	t.Parallel()
	watched := watchedMetrics(t)
	s := startStack(t, local.Options{Intercept: func(call local.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if call.Caller == "WorkerFunction" && bytes.Contains(call.Body, []byte("no-heartbeat")) {
			http.Error(w, "{}", http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, r)
	}})
	submit := func(id, train, input string) {
		testkit.Must(s.admin.Submit(t.Context(), job.New(train, json.RawMessage(input), job.WithID(id))))
	}

	submit("cancelled", "drill", `{"sleepSeconds": 60}`)
	s.await(t, "cancelled", job.Running)
	testkit.Must(s.admin.Cancel(t.Context(), "cancelled"))
	for _, fail := range []string{"", "transient", "throttled", "conflict", "permanent", "unclassified", "exit"} {
		submit("drill-"+fail, "drill", fmt.Sprintf(`{"fail": %q}`, fail))
	}
	submit("slow", "drill", `{"sleepSeconds": 60}`)
	submit("no-heartbeat", "drill.heartbeat", `{"sleepSeconds": 60}`)
	submit("short-lived", "drill.lifetime", `{"fail": "conflict"}`)
	for i := range 20 {
		submit(fmt.Sprint("outage-", i), "drill.circuit", `{"fail": "transient"}`)
	}

	var printed map[string]bool
	t.Cleanup(func() { t.Logf("watched: %v\nprinted: %v", slices.Sorted(maps.Keys(watched)), printed) })
	testkit.Eventually(t, "the same metrics are watched and printed", func() bool {
		printed = printedMetrics(t, s)
		return maps.Equal(printed, watched)
	})
}
