package saltapi

import (
	"strconv"
	"sync"

	"github.com/saltgate/saltgate/internal/platform/readbudget"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// answer settles the format first, so that no job runs whose result could not be sent.
func (r *request) answer(produce func(*request) (any, error)) error {
	format, err := negotiate(r.Header.Get("Accept"))
	if err != nil {
		return err
	}
	data, err := produce(r)
	if err != nil {
		return err
	}
	return r.sendData(format, data)
}

// answerBuffers spare a list of all keys or jobs a large allocation each time.
var answerBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (r *request) sendData(format string, data any) error {
	size := value.Weigh(data)
	large := size > readbudget.Large
	if large {
		// A read from the index has its share already. Returns that came from the bus or the master do not.
		if err := readbudget.Reserve(r.Context(), size); err != nil {
			return err
		}
	}
	if format == jsonType && large {
		r.announce(format, value.SpacedJSONSize(data))
		_ = value.WriteSpacedJSON(r.out, data) // A client that cannot be written to has gone.
		return nil
	}
	if format == jsonType {
		// Shell scripts cut tokens and jids out of salt-api's answers by Python's layout.
		buffer, _ := answerBuffers.Get().(*[]byte)
		*buffer = value.AppendSpacedJSON((*buffer)[:0], data)
		r.send(format, *buffer)
		answerBuffers.Put(buffer)
		return nil
	}
	body, err := saltyaml.Format(data)
	if err != nil {
		return err
	}
	r.send(format, body)
	return nil
}

// send writes a whole answer, with the status in r.out.Status or else 200.
func (r *request) send(contentType string, body []byte) {
	r.announce(contentType, len(body))
	_, _ = r.out.Write(body) // A client that cannot be written to has gone.
}

func (r *request) announce(contentType string, length int) {
	r.out.Header().Set("Content-Type", contentType)
	r.out.Header().Set("Content-Length", strconv.Itoa(length))
}
