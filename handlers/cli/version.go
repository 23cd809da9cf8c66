package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (s *session) version() *cobra.Command {
	return s.command("version", "Print this program's version", "  pawl version", cobra.NoArgs, func([]string) error {
		info, _ := debug.ReadBuildInfo() // a module's programs always have it
		return show(s, build{info.Main.Version, info.GoVersion, runtime.GOOS + "/" + runtime.GOARCH}, nil, func(b build) {
			s.say("pawl %s, built with %s for %s", b.Version, b.Go, b.Platform)
		})
	})
}
