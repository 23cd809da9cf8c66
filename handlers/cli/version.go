package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker, in a release archive.
var release string

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (s *session) version() *cobra.Command {
	return s.command("version", "Print this program's version", "  pawl version", cobra.NoArgs, func([]string) error {
		info, _ := debug.ReadBuildInfo() // a module's programs always have it
		version := cmp.Or(release, "unreleased")
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				version += fmt.Sprintf("+%.12s", setting.Value)
			}
		}
		return show(s, build{version, info.GoVersion, runtime.GOOS + "/" + runtime.GOARCH}, nil, func(b build) {
			s.say("pawl %s, built with %s for %s", b.Version, b.Go, b.Platform)
		})
	})
}
