package testkit

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// NeedTools is [Need] for programs on the PATH.
func NeedTools(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := exec.LookPath(name)
		Need(t, err)
	}
}

// Confined is the whole environment of an AWS client: it can find no real credentials, and no other endpoint.
func Confined(t testing.TB, endpoint string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "AWS_ENDPOINT_URL=" + endpoint, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_REGION=us-east-1", "AWS_DEFAULT_REGION=us-east-1",
	}
}

// FreeAddr returns an address on loopback for a server to listen on.
func FreeAddr() string {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// Serve starts a server, which ends with its children when the test does, and waits until it listens on addr.
func Serve(t testing.TB, addr string, env []string, name string, args ...string) *Transcript {
	t.Helper()
	log := NewTranscript(t, filepath.Base(name))
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, log, log
	// The runtime interface emulator stops its function on SIGTERM.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	Eventually(t, name+" listens", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
	return log
}

// ServeMoto runs moto_server on addr.
func ServeMoto(t testing.TB, addr string, env []string) {
	t.Helper()
	NeedTools(t, "moto_server")
	host, port, err := net.SplitHostPort(addr)
	Check(t, err)
	Serve(t, addr, env, "moto_server", "--host", host, "--port", port)
}

// Transcript is output that one goroutine writes while another reads it.
type Transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

// NewTranscript returns a transcript whose end is logged if the test fails.
func NewTranscript(t testing.TB, of string) *Transcript {
	log := new(Transcript)
	t.Cleanup(func() {
		if text := log.String(); t.Failed() {
			t.Logf("%s ended with:\n%s", of, text[max(0, len(text)-3000):])
		}
	})
	return log
}

func (l *Transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
