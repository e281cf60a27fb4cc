package httperr_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/failure/httperr"
)

func Example() {
	res := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"30"}}}
	err := httperr.Check(res)
	fmt.Printf("%v: %+v\n", err, httperr.Classify(err))
	// Output: HTTP 429 Too Many Requests: {Class:Transient Throttled:true RetryAfter:30s Uncertain:false}
}

func TestAResponseIsClassifiedByItsStatus(t *testing.T) {
	const wait = 7 * time.Second
	for want, statuses := range map[failure.Verdict][]int{
		{}: {200, 204, 304},
		{Class: failure.Transient, Throttled: true, RetryAfter: wait}: {429},
		{Class: failure.Transient, RetryAfter: wait}:                  {408, 425, 500, 502, 503, 504, 529},
		{Class: failure.Conflict, RetryAfter: wait}:                   {409, 412, 423},
		{Class: failure.Permanent}:                                    {400, 401, 403, 404, 422, 501, 505},
	} {
		for _, status := range statuses {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "7")
				w.WriteHeader(status)
			}))
			res, err := server.Client().Get(server.URL)
			if err != nil {
				t.Fatal(err)
			}
			res.Body.Close()
			server.Close()
			if got := httperr.Classify(fmt.Errorf("ledger: %w", httperr.Check(res))); got != want {
				t.Errorf("%d: got %+v, want %+v", status, got, want)
			}
		}
	}
	if got := httperr.Classify(io.EOF); got != (failure.Verdict{}) {
		t.Errorf("another error got %+v", got)
	}
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		in := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for _, c := range []struct {
			value, date string
			want        time.Duration
		}{
			{"", "", 0}, {"soon", "", 0}, {"-5", "", 0}, {"120", "", 2 * time.Minute}, {"99999999999999999999", "", math.MaxUint32 * time.Second},
			{in(time.Hour), "", time.Hour}, {in(-time.Hour), "", 0}, {in(time.Hour), in(59 * time.Minute), time.Minute},
		} {
			if got := httperr.RetryAfter(http.Header{"Retry-After": {c.value}, "Date": {c.date}}); got != c.want {
				t.Errorf("%+v: got %v", c, got)
			}
		}
	})
}
