package deck_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/shunt/shunt/cmd/shunt/internal/deck"
	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/job"
)

var actions = []string{"requeue", "discard", "cancel", "pause", "resume", "close", "preview", "run", "stop"}

const anyForm = "generation=1&inspected=on&name=drill&action=discard&all=on&step=0"

func TestOnlyTheTokenOpensTheDeck(t *testing.T) {
	v := startStack(t).visit()
	if !strings.HasPrefix(v.server.URL, "http://127.0.0.1:") || v.base.RawQuery != "" {
		t.Errorf("the link is %s, and led to %s", v.server.URL, v.base)
	}
	stranger := &visitor{T: t, base: v.base, http: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, address := range []string{"/", "/?token=", "/?token=wrong", "/jobs", "./", "jobs", "download?id=a&part=input"} {
		p := stranger.get(address, "Cookie", "shunt-deck=wrong").want(http.StatusUnauthorized, "Open the Deck from its link")
		if strings.Contains(p.body, v.base.Path) || strings.Contains(p.body, "payments-prod") {
			t.Errorf("%s tells a stranger the path or the stack", address)
		}
	}
	stranger.post("pause", anyForm).want(http.StatusUnauthorized)

	cookie := testkit.Must(http.ParseSetCookie(stranger.get(v.server.URL).want(http.StatusSeeOther).header.Get("Set-Cookie")))
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(v.server.URL, cookie.Value) {
		t.Errorf("the cookie is %v", cookie)
	}
}

func TestCookieStaysWithItsOwnDeck(t *testing.T) {
	s, jar := startStack(t), testkit.Must(cookiejar.New(nil))
	first, second := s.visitWith(deck.Config{}, jar), s.visitWith(deck.Config{}, jar)
	first.get("jobs").want(http.StatusOK)
	second.get("jobs").want(http.StatusOK)
	second.get(first.base.Path).want(http.StatusUnauthorized)
	if sent := jar.Cookies(testkit.Must(url.Parse("http://127.0.0.1:3000/"))); len(sent) > 0 {
		t.Errorf("another local server would be sent %v", sent)
	}
}

func TestOtherPagesCannotReadOrAct(t *testing.T) {
	s := startStack(t)
	s.finish("drill", diesFatal, "a")
	v := s.visit()
	v.get("./", "Host", "rebound.example:"+v.base.Port()).want(http.StatusForbidden)
	v.get(v.server.URL, "Host", "127.0.0.1.example").want(http.StatusForbidden)
	for _, action := range actions {
		v.post(of(action, "a"), anyForm, "Sec-Fetch-Site", "same-site").want(http.StatusForbidden)
		v.post(of(action, "a"), anyForm, "Origin", "http://127.0.0.1:1").want(http.StatusForbidden)
		v.get(of(action, "a") + "&" + anyForm).want(http.StatusNotFound)
	}
	s.wantJob("a", job.Dead, 1)

	header := v.get("./").header
	for name, want := range map[string]string{
		"Content-Security-Policy": "frame-ancestors 'none'", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
	} {
		if got := header.Get(name); !strings.Contains(got, want) || strings.Contains(got, "unsafe") {
			t.Errorf("%s is %q", name, got)
		}
	}
}

func TestReadOnlyIsEnforcedByTheServer(t *testing.T) {
	s := startStack(t)
	s.finish("drill", diesFatal, "a")
	v := s.visitWith(deck.Config{ReadOnly: true}, testkit.Must(cookiejar.New(nil)))
	for _, action := range actions {
		v.post(of(action, "a"), anyForm).want(http.StatusForbidden, "read-only")
	}
	for _, address := range []string{"./", "jobs", "groups", of("job", "a")} {
		if p := v.get(address).want(http.StatusOK, "FatalError"); strings.Contains(p.body, `enctype=`) || strings.Contains(p.body, `name="all"`) {
			t.Errorf("%s offers an action", address)
		}
	}
	s.wantJob("a", job.Dead, 1)
}

func TestPortIsHeldUntilClose(t *testing.T) {
	s := startStack(t)
	v := s.visit()
	config := deck.Config{Client: s.Client, Port: testkit.Must(strconv.Atoi(v.base.Port()))}
	if _, err := deck.Start(config); err == nil || !strings.Contains(err.Error(), v.base.Port()) {
		t.Errorf("a second Deck on the port: %v", err)
	}
	for range 2 {
		if err := v.server.Close(); err != nil {
			t.Error(err)
		}
	}
	testkit.Must(deck.Start(config)).Close()
}
