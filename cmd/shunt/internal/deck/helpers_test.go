package deck_test

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/shunt/shunt/cmd/shunt/internal/deck"
	"github.com/shunt/shunt/cmd/shunt/internal/deck/decktest"
	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
)

func TestMain(m *testing.M) { decktest.Main(m, "../../../../template.yaml") }

type stack struct {
	*testing.T
	*decktest.Stack
}

func startStack(t *testing.T) *stack { return startStackWith(t, nil) }

func startStackWith(t *testing.T, replaced map[string]string) *stack {
	t.Parallel()
	return &stack{t, decktest.Start(t, replaced)}
}

// finish runs a job for each id until it has succeeded or died.
func (s *stack) finish(train, input string, ids ...string) {
	for _, id := range ids {
		testkit.Must(s.Client.Submit(s.Context(), job.Message{Train: train, ID: id, Input: json.RawMessage(input)}))
	}
	for _, id := range ids {
		s.settled(id)
	}
}

func (s *stack) settled(id string) job.Job {
	ctx, cancel := context.WithTimeout(s.Context(), testkit.Patience)
	defer cancel()
	testkit.Must(s.Client.Wait(ctx, id))
	return testkit.Must(s.Client.Get(ctx, id))
}

// Inputs of the drill. The first dies as Throttled at once, and succeeds when it is requeued.
const (
	diesOnce  = `{"fail":"throttled","retryAfterSeconds":1000000,"times":1}`
	diesFatal = `{"fail":"permanent"}`
)

func (s *stack) wantJob(id string, state job.State, generation int) {
	s.Helper()
	if j := s.settled(id); j.State != state || j.Generation != generation {
		s.Errorf("%q is %s in generation %d, want %s in %d", id, j.State, j.Generation, state, generation)
	}
}

func numbered(prefix string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint(prefix, i))
	}
	return ids
}

// visitor is a browser that has opened a Deck's link.
type visitor struct {
	*testing.T
	server *deck.Server
	http   *http.Client
	base   *url.URL
}

func (s *stack) visit() *visitor { return s.visitWith(deck.Config{}, testkit.Must(cookiejar.New(nil))) }

func (s *stack) visitWith(config deck.Config, jar http.CookieJar) *visitor {
	config.Client, config.Stack = s.Client, "payments-prod"
	v := &visitor{T: s.T, server: testkit.Must(deck.Start(config)), http: &http.Client{Jar: jar}, base: &url.URL{}}
	s.Cleanup(func() { v.server.Close() })
	v.base = v.get(v.server.URL).want(http.StatusOK).url
	return v
}

type page struct {
	*testing.T
	status int
	header http.Header
	url    *url.URL
	body   string
}

// send takes headers as names and values in turn.
func (v *visitor) send(method, address, body string, headers ...string) page {
	request := testkit.Must(http.NewRequestWithContext(v.Context(), method, testkit.Must(v.base.Parse(address)).String(), strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := v.http.Do(request)
	if err != nil {
		v.Fatal(err)
	}
	defer response.Body.Close()
	return page{v.T, response.StatusCode, response.Header, response.Request.URL, string(testkit.Must(io.ReadAll(response.Body)))}
}

func (v *visitor) get(address string, headers ...string) page {
	return v.send(http.MethodGet, address, "", headers...)
}

func (v *visitor) post(address, form string, headers ...string) page {
	return v.send(http.MethodPost, address, form, headers...)
}

// await reloads a page until it says something.
func (v *visitor) await(p page, text string) page {
	v.Helper()
	for deadline := time.Now().Add(testkit.Patience); !strings.Contains(p.text(), text); p = v.get(p.url.String(), "Deck-Refresh", "now") {
		if time.Now().After(deadline) {
			v.Fatalf("%s never said %q:\n%s", p.url, text, p.text())
		}
		time.Sleep(50 * time.Millisecond)
	}
	return p
}

var tag = regexp.MustCompile(`<[^>]*>`)

// text is what the page says, with single spaces.
func (p page) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(p.body, ""))), " ")
}

func (p page) want(status int, texts ...string) page {
	p.Helper()
	if p.status != status {
		p.Fatalf("%s answered %d, want %d:\n%s", p.url, p.status, status, p.text())
	}
	for _, text := range texts {
		if !strings.Contains(p.text(), text) {
			p.Errorf("%s does not say %q:\n%.4000s", p.url, text, p.text())
		}
	}
	return p
}

// all returns what the pattern's group matches in the markup.
func (p page) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.body, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func (p page) first(pattern string) string {
	p.Helper()
	found := p.all(pattern)
	if len(found) == 0 {
		p.Fatalf("%s has nothing like %s:\n%.4000s", p.url, pattern, p.text())
	}
	return found[0]
}

const (
	rowLink = `data-row href="([^"]*)"`
	rowTick = `name="job" value="([^"]*)"`
)

func of(page, id string) string { return page + "?id=" + url.QueryEscape(id) }
