package saltapi

import (
	"archive/tar"
	"bytes"
	"fmt"
	"net/http"

	"github.com/saltgate/saltgate/normalize/value"
)

// wheel runs a wheel function and takes its result out of the envelope.
func (h *Handler) wheel(r *request, fun string, low *value.Map) (any, error) {
	low.Set("client", "wheel")
	low.Set("fun", fun)
	result, err := h.runOne(r, low)
	envelope, _ := result.(*value.Map)
	return envelope.Map("data").Get("return"), err
}

func (h *Handler) keys(r *request) (any, error) {
	fun := "key.list_all"
	low := value.NewMap()
	if mid := r.params.Get("mid"); mid != "" {
		fun = "key.finger"
		low.Set("match", mid)
	}
	keys, err := h.wheel(r, fun, low)
	return value.NewMap("return", keys), err
}

// generateKey makes and accepts a key pair, and answers with both halves in a tar file.
// For an id that has a key already, and no force, Salt makes none and the files are empty.
func (h *Handler) generateKey(r *request) error {
	low, err := r.firstLowstate()
	if err != nil {
		return err
	}
	if low.Has("mid") {
		low.Set("id_", low.Delete("mid"))
	}
	result, err := h.wheel(r, "key.gen_accept", low)
	if err != nil {
		return err
	}
	pair, ok := result.(*value.Map)
	if !ok {
		return refusal(http.StatusBadRequest, value.Str(result))
	}
	archive, err := keyArchive(pair)
	if err != nil {
		return err
	}
	filename := "saltkeys-" + low.Text("id_") + ".tar"
	r.out.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", filename))
	r.out.Header().Set("Cache-Control", "no-cache")
	r.send("application/x-tar", archive)
	return nil
}

func keyArchive(pair *value.Map) ([]byte, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	files := []struct {
		name, content string
		mode          int64
	}{
		{"minion.pub", pair.Text("pub"), 0o644},
		{"minion.pem", pair.Text("priv"), 0o600},
	}
	for _, file := range files {
		header := &tar.Header{Name: file.name, Mode: file.mode, Size: int64(len(file.content))}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write([]byte(file.content)); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}
