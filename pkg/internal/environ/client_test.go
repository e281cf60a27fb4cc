package environ_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	endpoints "github.com/aws/smithy-go/endpoints"

	"github.com/shunt/shunt/pkg/internal/environ"
)

// serve returns the environment of a function whose AWS is handler, and a count of the connections made to it.
func serve(t *testing.T, handler http.HandlerFunc) (*environ.Env, *atomic.Int32) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(handler)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return envOf(vars{
		"AWS_ENDPOINT_URL": server.URL, "AWS_REGION": "eu-west-1",
		"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "token",
	}), &connections
}

func TestEveryCallIsSignedWithTheEnvironmentsCredentials(t *testing.T) {
	env, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var in struct{ TableName string }
		err, signature := json.NewDecoder(r.Body).Decode(&in), r.Header.Get("Authorization")
		if err != nil || in.TableName != "jobs" || r.Header.Get("X-Amz-Security-Token") != "token" ||
			!strings.Contains(signature, "Credential=key/") || !strings.Contains(signature, "/eu-west-1/dynamodb/") {
			t.Errorf("got %+v, %v, with %v", in, err, r.Header)
		}
		_, _ = io.WriteString(w, "{}")
	})
	table := environ.Store(env.AWS(nil), "jobs", env.Timings())
	for range 2 {
		if _, err := table.Get(t.Context(), "a"); err != nil {
			t.Error(err)
		}
	}
	wantProblems(t, env)
}

func TestTheSDKStillRetriesAndChecksItsChecksums(t *testing.T) {
	var calls atomic.Int32
	env, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !json.Valid(body) {
			t.Errorf("got the body %q", body)
		}
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			w.Header().Set("X-Amz-Crc32", "1")
		}
		_, _ = io.WriteString(w, "{}")
	})
	_, err := environ.Store(env.AWS(nil), "jobs", env.Timings()).Get(t.Context(), "a")
	if calls.Load() < 2 || err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("after %d calls: %v", calls.Load(), err)
	}
}

func TestConnectionsOutlastALargeBatch(t *testing.T) {
	const batch = 40
	var together sync.WaitGroup
	env, connections := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		together.Done()
		together.Wait()
		_, _ = io.WriteString(w, "{}")
	})
	table := environ.Store(env.AWS(nil), "jobs", env.Timings())
	for range 3 {
		var calls sync.WaitGroup
		together.Add(batch)
		for range batch {
			calls.Go(func() {
				if _, err := table.Get(t.Context(), "a"); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	}
	// A busy machine may cost a connection or two. The SDK's own pool would cost 30 for each batch.
	if got := connections.Load(); got >= batch+30 {
		t.Errorf("3 batches of %d made %d connections", batch, got)
	}
}

func TestABodyOfAnySizeArrivesWholeAndOnlyOnce(t *testing.T) {
	var calls atomic.Int32
	env, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		body, _ := io.ReadAll(r.Body)
		if string(body) == "drop" {
			panic(http.ErrAbortHandler)
		}
		_, _ = w.Write(body)
	})
	client := lambda.NewFromConfig(env.AWS(nil), func(o *lambda.Options) { o.Retryer = aws.NopRetryer{} })
	invoke := func(payload string) (*lambda.InvokeOutput, error) {
		return client.Invoke(t.Context(), &lambda.InvokeInput{FunctionName: new("worker"), Payload: []byte(payload)})
	}
	sizes := []int{0, 1, 4096, 4097, 1 << 20}
	for _, size := range sizes {
		payload := strings.Repeat("7", size)
		if out, err := invoke(payload); err != nil || string(out.Payload) != payload {
			t.Errorf("%d bytes did not come back: %v", size, err)
		}
	}
	if _, err := invoke("drop"); err == nil || int(calls.Load()) != len(sizes)+1 {
		t.Errorf("after a dropped connection: %d calls, and error %v", calls.Load(), err)
	}
}

type rules struct{ asked int }

func (r *rules) ResolveEndpoint(_ context.Context, region *string) (e endpoints.Endpoint, err error) {
	if r.asked++; *region == "" {
		return e, errors.New("no region")
	}
	e.URI.Host = *region
	return e, nil
}

func TestAnEndpointIsRememberedAndAnErrorIsNot(t *testing.T) {
	r := &rules{}
	resolver := environ.Remember[*string](r)
	for _, step := range []struct {
		region string
		asked  int
	}{{"", 1}, {"", 2}, {"north", 3}, {"north", 3}} {
		e, err := resolver.ResolveEndpoint(t.Context(), &step.region)
		if e.URI.Host != step.region || (err != nil) != (step.region == "") || r.asked != step.asked {
			t.Errorf("%+v: got %q, %v, having asked %d times", step, e.URI.Host, err, r.asked)
		}
	}
}

func TestARedirectTakesNoCredentialsElsewhere(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was followed") }))
	defer elsewhere.Close()
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect} {
		env, _ := serve(t, http.RedirectHandler(elsewhere.URL, status).ServeHTTP)
		if _, err := environ.Store(env.AWS(nil), "jobs", env.Timings()).Get(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), strconv.Itoa(status)) {
			t.Errorf("%d: got %v", status, err)
		}
	}
}
