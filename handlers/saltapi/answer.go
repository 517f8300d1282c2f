package saltapi

import (
	"strconv"
	"sync"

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
	r.out.Header().Set("Content-Type", contentType)
	r.out.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = r.out.Write(body) // A client that cannot be written to has gone.
}
