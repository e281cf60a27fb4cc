package local

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
)

func listen(addr string) (net.Listener, error) {
	addr = cmp.Or(addr, "127.0.0.1:0")
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if ip := net.ParseIP(host); !ip.IsLoopback() && !isOwnAddress(ip) {
		return nil, fmt.Errorf("cannot listen on %q: the endpoint lets anyone in, so name loopback or one IP address of this machine", addr)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

func isOwnAddress(ip net.IP) bool {
	own, _ := net.InterfaceAddrs() // with none known, only loopback will do
	return slices.ContainsFunc(own, func(addr net.Addr) bool {
		network, ok := addr.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	})
}

// forwarder returns a handler that passes requests on to target, or nil if that is empty.
func forwarder(target string, transport http.RoundTripper) (http.Handler, error) {
	if target == "" {
		return nil, nil
	}
	address, err := url.Parse(target)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("the address of Step Functions, %q, is not an HTTP URL", target)
	}
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(address) },
		Transport: transport,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}, nil
}
