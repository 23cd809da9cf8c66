package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pawl/domain"
	"pawl/handlers"
)

// ringPlaybook is the one playbook of a private server.
const ringPlaybook = "compared"

// keepRings is how long a comparison of files can be resumed.
const keepRings = 7 * 24 * time.Hour

var errNothingToResume = domain.Invalid.Errorf("nothing_to_resume", "there is no run of these same files and options, in the last 7 days, to resume")

// ring is a private server for one comparison of files. Its folder is what --resume goes on from.
type ring struct {
	dir  string
	keep bool
	stop func()
}

// openRing points the session at a private server: a new one, or the latest with the same identity.
func (s *session) openRing(identity any, resume bool, settings map[string]string) (*ring, error) {
	text, err := json.Marshal(identity)
	if err != nil {
		return nil, err
	}
	parent, prefix := filepath.Join(s.Home(), "compare"), fmt.Sprintf("%.12x-", sha256.Sum256(text))
	r := &ring{keep: resume}
	earlier, _ := os.ReadDir(parent) // there is none before the first run
	for _, entry := range earlier {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepRings {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		} else if strings.HasPrefix(entry.Name(), prefix) {
			r.dir = filepath.Join(parent, entry.Name())
		}
	}
	if !resume {
		r.dir = filepath.Join(parent, fmt.Sprintf("%s%d", prefix, time.Now().UnixNano()))
	} else if r.dir == "" {
		return nil, errNothingToResume
	}
	s.client.Key = handlers.NewSecret()
	settings["PAWL_ADMIN_KEY"] = s.client.Key
	s.client.URL, r.stop, err = s.Private(s.ctx, r.dir, func(name string) string { return cmp.Or(settings[name], s.Getenv(name)) })
	if err != nil {
		r.close()
	}
	return r, err
}

func (r *ring) close() {
	if r.stop != nil {
		r.stop()
	}
	if !r.keep {
		_ = os.RemoveAll(r.dir)
	}
}
