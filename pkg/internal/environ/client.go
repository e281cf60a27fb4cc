package environ

import (
	"bytes"
	"io"
	"net/http"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

const (
	// idleConnections is more than a batch or the reaper uses at once. With the SDK's ten, each would dial anew.
	idleConnections = 128
	// smallBody is as much as fits a connection's buffer beside the headers, with their session token.
	smallBody = 4 << 10
)

// httpClient is the SDK's own transport, without the http.Client that would copy each request's headers for a redirect
// that these services never ask for.
type httpClient struct{ transport *http.Transport }

func newHTTPClient() httpClient {
	return httpClient{awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConns, t.MaxIdleConnsPerHost, t.WriteBufferSize = 4*idleConnections, idleConnections, 2*smallBody
	}).GetTransport()}
}

// Do sends a small request in one write. The SDK wraps each body in a reader that net/http does not know, and so
// net/http would send the headers first, in case the body is slow to come.
func (c httpClient) Do(request *http.Request) (*http.Response, error) {
	if 0 < request.ContentLength && request.ContentLength <= smallBody {
		body := make([]byte, request.ContentLength)
		if _, err := io.ReadFull(request.Body, body); err != nil {
			return nil, err
		}
		// GetBody stays nil, so that net/http can never send an Invoke again.
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	return c.transport.RoundTrip(request)
}
