package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"
)

const key = "bench-admin-key"

// rig starts the servers of one benchmark, all on loopback.
type rig struct {
	binary, dir string
	started     []*process
}

type process struct {
	*exec.Cmd
	address string
	// fresh gives each request a connection of its own, for a server that is faster so.
	fresh bool
}

// start returns once a path answers.
func (r *rig) start(address, ready string, command *exec.Cmd) *process {
	p := &process{Cmd: command, address: address}
	check(p.Start())
	r.started = append(r.started, p)
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if response, err := http.Get("http://" + address + ready); err == nil {
			if _ = response.Body.Close(); response.StatusCode == http.StatusOK {
				return p
			}
		}
	}
	panic("a server did not become ready")
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func (r *rig) data() string { return filepath.Join(r.dir, "data") }

func (r *rig) pawl() *process {
	address := freeAddress()
	command := exec.Command(r.binary, "serve", "--data", r.data(), "--listen", address)
	command.Env = []string{"HOME=" + r.dir, "PAWL_ADMIN_KEY=" + key}
	return r.start(address, "/readyz", command)
}

func (r *rig) bare() *process {
	address := freeAddress()
	return r.start(address, "/", exec.Command(must(os.Executable()), "-bare", address))
}

func (r *rig) stopAll() {
	for _, p := range r.started {
		p.stop()
	}
}

func (p *process) stop() {
	if p.ProcessState == nil {
		_ = p.Process.Signal(os.Interrupt)
		_ = p.Wait()
	}
}

// memory is a figure of /proc in MB, such as VmRSS or its peak, VmHWM. It is 0 where there is no /proc.
func (p *process) memory(figure string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	found := regexp.MustCompile(figure + `:\s*(\d+)`).FindSubmatch(status)
	if found == nil {
		return 0
	}
	return float64(must(strconv.Atoi(string(found[1])))) / 1024
}

// call makes one request, which must succeed.
func (p *process) call(method, path string, body []byte) []byte {
	return must(p.try(method, path, body))
}

// browser keeps the console's cookie.
var browser = &http.Client{Jar: must(cookiejar.New(nil))}

func (p *process) try(method, path string, body []byte) ([]byte, error) {
	request := must(http.NewRequest(method, "http://"+p.address+path, bytes.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+key)
	if path == "/mcp" {
		request.Header.Set("Accept", "application/json, text/event-stream")
	}
	if json.Valid(body) {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := browser.Do(request)
	check(err)
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s", method, path, answer)
	}
	return answer, nil
}

// serveBare reads each body, and answers with what was last put.
func serveBare(address string) {
	var answer atomic.Pointer[[]byte]
	answer.Store(new([]byte))
	log.Fatal(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPut {
				answer.Store(&body)
			}
		}
		body := *answer.Load()
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	})))
}
