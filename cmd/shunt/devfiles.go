package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/shunt/shunt/cmd/shunt/internal/advice"
	"github.com/shunt/shunt/cmd/shunt/internal/locate"
	"github.com/shunt/shunt/pkg/local"
)

// projectFiles are the files by which a running local stack is found.
type projectFiles struct {
	lock          *os.File
	local, samEnv string
}

// claimProject keeps a second `shunt dev` out of a project. The lock ends with the process, however that ends.
func claimProject(project string) (*projectFiles, error) {
	f := &projectFiles{local: filepath.Join(project, locate.LocalPath)}
	dir := filepath.Dir(f.local)
	f.samEnv = filepath.Join(dir, "sam-env.json")
	err := os.MkdirAll(dir, 0o755)
	if err != nil {
		return nil, err
	}
	if f.lock, err = os.OpenFile(filepath.Join(dir, "dev.lock"), os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = advice.With(fmt.Errorf("`shunt dev` is already running in %s", project), "Use it with --local, or stop it first.")
		}
		return nil, errors.Join(err, f.lock.Close())
	}
	f.withdraw() // those of a run that was killed would say "ready" too soon
	return f, nil
}

func (f *projectFiles) withdraw() {
	os.Remove(f.local)
	os.Remove(f.samEnv)
}

func (f *projectFiles) release() {
	f.withdraw()
	f.lock.Close()
}

// publish writes local.json last, since it is the sign that all is ready.
func (f *projectFiles) publish(found locate.LocalFile, stack *local.Stack) error {
	env, err := samEnvironment(stack)
	if err != nil {
		return err
	}
	if err := writePrivate(f.samEnv, env); err != nil {
		return err
	}
	return writePrivate(f.local, found)
}

// samEnvironment returns what `sam local --env-vars` needs to reach the stack from a container.
func samEnvironment(stack *local.Stack) (map[string]map[string]string, error) {
	endpoint, err := url.Parse(stack.Endpoint)
	if err != nil {
		return nil, err
	}
	if net.ParseIP(endpoint.Hostname()).IsLoopback() {
		endpoint.Host = net.JoinHostPort("host.docker.internal", endpoint.Port())
	}
	functions := map[string]map[string]string{}
	for _, id := range stack.Functions() {
		functions[id] = stack.Environment(id)
		functions[id]["AWS_ENDPOINT_URL"] = endpoint.String()
	}
	return functions, nil
}

// writePrivate writes JSON that only its owner can read, and that no reader sees in part.
func writePrivate(path string, v any) error {
	doc, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", append(doc, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
