package v1

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"
)

// minCompressed is the size below which compression saves less than a packet.
const minCompressed = 1400

func acceptsGzip(request *http.Request) bool {
	for coding := range strings.SplitSeq(request.Header.Get(echo.HeaderAcceptEncoding), ",") {
		coding = strings.ReplaceAll(strings.ToLower(coding), " ", "")
		if name, params, _ := strings.Cut(coding, ";q="); name == "gzip" {
			quality, err := strconv.ParseFloat(params, 64)
			return err != nil || quality > 0
		}
	}
	return false
}

var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // Only a bad level is an error.
	return w
}}

// compress ends the stream only if all of from was read, so that a part cannot pass for the whole.
func compress(to io.Writer, from io.Reader) error {
	w, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(to)
	if _, err := io.Copy(w, from); err != nil {
		return err
	}
	return w.Close()
}
