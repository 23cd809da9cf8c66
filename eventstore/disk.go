package eventstore

import (
	"fmt"

	"github.com/nats-io/nats-server/v2/server"
)

// spareBytes are left free for the read models, and for writes that are under way together.
const spareBytes = 32 << 20

// room refuses a write that the disk may not hold. It must be caught here, since a
// stream that has once met a full disk stores nothing more until the broker is restarted.
// Someone else's broker, for which e is nil, has to look after its own disk.
func (e *embedded) room(size int) error {
	if e == nil {
		return nil
	}
	// A batch is on disk twice while it is stored, and then in the read models.
	needed := spareBytes + 3*uint64(size)
	if free, err := freeBytes(e.dir); err == nil && free < needed {
		return unavailable(fmt.Errorf("the disk is out of space: %d MB are free, and %d MB are needed", free>>20, needed>>20))
	}
	return nil
}

// writable gives the reason why nothing can be stored.
func (e *embedded) writable() error {
	if err := e.room(0); e == nil || err != nil {
		return err
	}
	if health := e.server.Healthz(&server.HealthzOptions{}); health.Error != "" {
		return unavailable(fmt.Errorf("%s; put that right, and restart Pawl", health.Error))
	}
	return nil
}
