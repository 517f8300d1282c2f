// Package web holds the web UI: its source, and the committed build that the binary embeds.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var files embed.FS

// Build is what Vite wrote: index.html, and under assets the files whose names hold a hash of their content.
func Build() (fs.FS, error) { return fs.Sub(files, "dist") }
