package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"sync"
)

// gateway measures Pawl and a bare reverse proxy in turn, before a model that answers at once.
func gateway(r *rig) {
	const path, connections = "/v1/chat/completions", 32
	pawl, _, settle := withPeople(r)
	model := r.peer("-model")
	proxy := r.peer("-proxy", model.address)
	pawl.call("PUT", "/v1/models/default", fmt.Appendf(nil, `{"base_url":"http://%s","model":"instant","price":{"input":0.15,"output":0.6}}`, model.address))

	// The proxy's caller sends the instructions itself, so the model reads the same bytes from both.
	var viaPawl, viaProxy [][]byte
	for person := range 1000 {
		const request = `{"model":"playbook/support","user":"person-%d","messages":[%s{"role":"user","content":%q}]}`
		viaPawl = append(viaPawl, wire("POST", path, fmt.Appendf(nil, request, person, "", question)))
		viaProxy = append(viaProxy, wire("POST", path, fmt.Appendf(nil, request, person, fmt.Sprintf(`{"role":"system","content":%q},`, prose(4096)), question)))
	}
	rates := medians(
		func() float64 { return pawl.rate(connections, inTurn(viaPawl), settle) },
		func() float64 { return proxy.rate(connections, inTurn(viaProxy), func() {}) },
		func() float64 { return pawl.rate(1, inTurn(viaPawl), settle) },
		func() float64 { return model.rate(1, inTurn(viaProxy), func() {}) })
	report("Gateway, %d connections, recording every run: %.0f/s; bare proxy: %.0f/s; %.2fx bare; one call at a time, it adds %.2f ms",
		connections, rates[0], rates[1], rates[0]/rates[1], 1000/rates[2]-1000/rates[3])
	if installed("gateway") {
		portkey, routed := r.portkey(), make([][]byte, len(viaProxy))
		for i, request := range viaProxy {
			routed[i] = withHeaders(request, "x-portkey-provider: openai", "x-portkey-custom-host: http://"+model.address)
		}
		theirs := medians(func() float64 { return portkey.rate(connections, inTurn(routed), func() {}) }, func() float64 { return portkey.rate(1, inTurn(routed), func() {}) })
		report("  Portkey, recording nothing: %.0f/s, adding %.2f ms; %.1fx Portkey", theirs[0], 1000/theirs[1]-1000/rates[3], rates[0]/theirs[0])
	}
}

func (r *rig) peer(flags ...string) *process {
	address := freeAddress()
	return r.start(address, "/", exec.Command(must(os.Executable()), append(flags, "-bare", address)...))
}

// serveModel gives each completion a random id, as providers do, since Pawl has to index those.
func serveModel(address string) {
	rest := fmt.Sprintf(`","object":"chat.completion","model":"instant",
		"choices":[{"index":0,"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],
		"usage":{"prompt_tokens":1100,"completion_tokens":375,"total_tokens":1475}}`, reply)
	log.Fatal(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"id":"chatcmpl-`+rand.Text()+rest)
	})))
}

// serveProxy keeps its connections and buffers, as a proxy that was set up with care would.
func serveProxy(address, target string) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: target})
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 1000}
	proxy.BufferPool = &buffers{sync.Pool{New: func() any { return new([bufferSize]byte) }}}
	log.Fatal(http.ListenAndServe(address, proxy))
}

const bufferSize = 32 << 10

type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte       { return b.pool.Get().(*[bufferSize]byte)[:] }
func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
