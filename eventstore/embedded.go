package eventstore

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"
)

// embedded is a NATS server inside this process. It listens on no port.
type embedded struct {
	server *server.Server
}

func embed(dir string, log *zap.Logger) (*embedded, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	broker, err := server.NewServer(&server.Options{
		JetStream:  true,
		StoreDir:   dir,
		SyncAlways: true, // by default it would sync every two minutes
		DontListen: true,
		NoSigs:     true,
	})
	if err != nil {
		return nil, err
	}
	logger := &brokerLog{SugaredLogger: log.Named("nats").Sugar()}
	broker.SetLogger(logger, false, false)
	broker.Start()
	e := &embedded{server: broker}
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
