package eventstore

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"pawl/domain"
)

// embedded is a NATS server inside this process. It listens on no port, unless services are to connect.
type embedded struct {
	server *server.Server
	dir    string
	outlet *Outlet // nil if it does not listen
}

func embed(dir, listen string, log *zap.Logger) (*embedded, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	options := &server.Options{
		JetStream:  true,
		StoreDir:   dir,
		SyncAlways: true, // by default it would sync every two minutes
		DontListen: true,
		NoSigs:     true,
		// By default it would stop at three quarters of what was free at the start, however much is freed later.
		JetStreamMaxStore: 1 << 60,
	}
	var outlet *Outlet
	if listen != "" {
		host, port, err := splitAddress(listen)
		if err != nil {
			return nil, err
		}
		outlet = newOutlet(log)
		options.DontListen, options.Host, options.Port, options.CustomClientAuthentication = false, host, port, outlet
		options.AuthTimeout = 10 // seconds; admitting a service writes its consumer to disk
	}
	broker, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	logger := &brokerLog{SugaredLogger: log.Named("nats").Sugar()}
	broker.SetLogger(logger, false, false)
	if outlet != nil {
		outlet.broker = broker
	}
	broker.Start()
	e := &embedded{server: broker, dir: dir, outlet: outlet}
	if fatal := logger.fatal.Load(); fatal != nil {
		e.stop()
		return nil, fmt.Errorf("starting the embedded NATS server: %s", *fatal)
	}
	if !broker.ReadyForConnections(time.Minute) {
		e.stop()
		return nil, errors.New("the embedded NATS server did not start")
	}
	return e, nil
}

// splitAddress reads HOST:PORT, or a port alone. Only a host that is spelt out leaves loopback.
func splitAddress(address string) (host string, port int, err error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, digits, malformed := net.SplitHostPort(address)
	number, err := strconv.ParseUint(digits, 10, 16)
	if malformed != nil || err != nil {
		return "", 0, domain.BadField("--nats-listen", "must be a port, or a host and a port such as 127.0.0.1:4222")
	}
	return cmp.Or(host, "127.0.0.1"), cmp.Or(int(number), server.RANDOM_PORT), nil
}

func (e *embedded) stop() {
	e.server.Shutdown()
	e.server.WaitForShutdown()
}

// brokerLog passes on the server's warnings and errors. A fatal one is kept
// for the caller, instead of ending the process.
type brokerLog struct {
	*zap.SugaredLogger
	fatal atomic.Pointer[string]
}

func (*brokerLog) Noticef(string, ...any) {}
func (*brokerLog) Tracef(string, ...any)  {}

func (l *brokerLog) Fatalf(format string, args ...any) {
	l.fatal.Store(new(fmt.Sprintf(format, args...)))
	l.Errorf(format, args...)
}
