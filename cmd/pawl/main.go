// Pawl keeps the playbooks of LLM agents, and lets a change go live only when it is shown to be better.
package main

import (
	"os"

	"pawl/cmd/pawl/app"
	"pawl/cmd/pawl/demo"
)

func main() { os.Exit(app.Main(demo.Command)) }
