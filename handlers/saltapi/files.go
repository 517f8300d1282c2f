package saltapi

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// serveFiles answers from the static folder, with the favicon, or with the app when a browser opens any other address.
func (h *Handler) serveFiles(r *request, path []string) (served bool, err error) {
	s := h.settings
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false, nil
	}
	name, isStatic := under(s.staticPath, path)
	switch {
	case isStatic && s.static != "":
		if slices.Contains(name, "..") {
			return false, refusal(http.StatusForbidden, "The path leaves the static folder")
		}
		return serveFile(r, filepath.Join(s.static, filepath.Join(name...))), nil
	case s.favicon != "" && slices.Equal(path, []string{"favicon.ico"}):
		return serveFile(r, s.favicon), nil
	case s.app != "" && !isStatic && wantsPage(r.Header.Get("Accept")):
		return true, h.app(r)
	}
	return false, nil
}

// app serves one page for every path under its own, as such apps keep their state in the address.
func (h *Handler) app(r *request) error {
	if !serveFile(r, h.settings.app) {
		return notFound(r)
	}
	return nil
}

// serveFile reports false for anything but a file that can be read.
func serveFile(r *request, name string) bool {
	// O_NONBLOCK keeps a pipe from hanging the request, and spares Go four calls to set and clear it.
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	http.ServeContent(r.out, r.Request, name, info.ModTime(), io.NewSectionReader(file, 0, info.Size()))
	return true
}
