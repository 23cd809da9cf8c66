//go:build unix

package crash

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"pawl/cmd/pawl/app"
)

const (
	asBroker = "PAWL_TEST_AS_BROKER"
	// clockFile names a file whose length is how many days the clock is ahead.
	clockFile = "PAWL_TEST_CLOCK_FILE"
)

// runBroker is nats-server's own main function.
func runBroker() error {
	options, err := server.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ExitOnError), os.Args[1:], nil, nil, nil)
	if err != nil {
		return err
	}
	if !options.SyncAlways {
		return fmt.Errorf("%s does not make the broker sync each write", options.ConfigFile)
	}
	broker, err := server.NewServer(options)
	if err != nil {
		return err
	}
	broker.Start()
	select {}
}

// runWithClock serves on the NATS cluster that the last argument names, by a clock that the test can move.
func runWithClock() error {
	log := app.NewLog(os.Stderr, zap.InfoLevel)
	s, err := app.Start(context.Background(), app.Config{
		Data: filepath.Join(os.Getenv("HOME"), "data"), Listen: "127.0.0.1:0", NATSURL: os.Args[len(os.Args)-1], Getenv: os.Getenv, Log: log,
		Now: func() time.Time {
			days, _ := os.ReadFile(os.Getenv(clockFile)) // there is none before the first jump
			return time.Now().AddDate(0, 0, len(days))
		},
	})
	if err != nil {
		return err
	}
	log.Info("serving", zap.String("url", s.URL))
	select {}
}

// node is one broker of a cluster, in a process of its own.
type node struct {
	t       *testing.T
	flags   []string
	process *exec.Cmd
}

func (n *node) start() {
	n.process = exec.CommandContext(n.t.Context(), os.Args[0], n.flags...)
	n.process.Env, n.process.Stderr = []string{asBroker + "=1"}, n.t.Output()
	must(n.t, n.process.Start())
}

func (n *node) kill() {
	_ = n.process.Process.Kill() // it may have ended already
	_ = n.process.Wait()
}

// cluster is three brokers, configured as the compose file's are.
type cluster struct {
	t     *testing.T
	url   string
	nodes map[string]*node
	js    jetstream.JetStream
}

// freePorts are chosen ahead, since each broker must be told of the others.
func freePorts(t *testing.T, n int) (ports []string) {
	for range n {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func newCluster(t *testing.T) *cluster {
	const host = "nats://127.0.0.1:"
	ports := freePorts(t, 6)
	clients, peers := ports[:3], ports[3:]
	c := &cluster{t: t, url: host + strings.Join(clients, ","+host), nodes: map[string]*node{}}
	for i, port := range clients {
		name := fmt.Sprint("nats-", i+1)
		c.nodes[name] = &node{t: t, flags: []string{
			"--config", "../../deploy/nats.conf", "--name", name, "--store_dir", t.TempDir(), "--addr", "127.0.0.1", "--port", port,
			"--cluster", host + peers[i], "--routes", host + strings.Join(peers, ","+host),
		}}
		c.nodes[name].start()
		t.Cleanup(c.nodes[name].kill)
	}
	conn, err := nats.Connect(c.url, nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))
	must(t, err)
	t.Cleanup(conn.Close)
	eventually(t, "a broker to listen", conn.IsConnected)
	c.js, err = jetstream.New(conn, jetstream.WithDefaultTimeout(time.Second))
	must(t, err)
	return c
}

// leader names the leader of the decision log, once it has two followers that are up to date.
func (c *cluster) leader() (name string) {
	eventually(c.t, "three current replicas", func() bool {
		stream, err := c.js.Stream(c.t.Context(), "PAWL_DECISIONS")
		if err != nil {
			return false
		}
		group := stream.CachedInfo().Cluster
		name = group.Leader
		return name != "" && len(group.Replicas) == 2 && group.Replicas[0].Current && group.Replicas[1].Current
	})
	return name
}

// eventually asks until a condition holds. Its patience only bounds a test that has already failed.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(90 * time.Second); !holds(); <-time.After(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
