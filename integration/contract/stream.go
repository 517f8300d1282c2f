package contract

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/saltgate/saltgate/normalize/value"
)

// Stream is a response that may carry events.
type Stream struct {
	Response *http.Response
	// Opening is what came before the first event.
	Opening string
	// Next waits for an event, and checks its framing. It is nil when the server opened no stream.
	Next  func() (*value.Map, error)
	Close func()
}

// OpenEvents sends a request, and reads its response as server-sent events if it is such.
func OpenEvents(request *http.Request) (*Stream, error) {
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // Stream.Close does.
	if err != nil {
		return nil, err
	}
	s := &Stream{Response: response, Close: func() { response.Body.Close() }}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return s, nil
	}
	lines := bufio.NewReader(response.Body)
	s.Opening, err = lines.ReadString('\n')
	s.Opening = strings.TrimSuffix(s.Opening, "\n")
	s.Next = func() (*value.Map, error) {
		var message [3]string
		for i := range message {
			var err error
			message[i], err = lines.ReadString('\n')
			if err != nil {
				return nil, err
			}
		}
		event, err := parseEvent(message[1], "data: ")
		if err == nil && (!strings.HasPrefix(message[0], "tag: ") || message[2] != "\n") {
			err = fmt.Errorf("a message is not a tag, data and a blank line: %.300q", message)
		}
		return event, err
	}
	return s, err
}

// OpenSocket opens a websocket and greets it. At /all_events, no receipt and no prefix are expected.
func OpenSocket(request *http.Request) (*Stream, error) {
	ctx := request.Context()
	options := &websocket.DialOptions{HTTPHeader: request.Header}
	conn, response, err := websocket.Dial(ctx, request.URL.String(), options) //nolint:bodyclose // Dial does.
	if response == nil {
		return nil, err
	}
	s := &Stream{Response: response, Close: func() {}}
	if conn == nil {
		return s, nil
	}
	s.Close = func() { _ = conn.CloseNow() }
	conn.SetReadLimit(-1)
	err = conn.Write(ctx, websocket.MessageText, []byte("websocket client ready"))
	prefix := "data: "
	if strings.HasPrefix(request.URL.Path, "/all_events") || request.URL.Query().Has("format_events") {
		prefix = ""
	}
	if err == nil && !strings.HasPrefix(request.URL.Path, "/all_events") {
		var receipt []byte
		_, receipt, err = conn.Read(ctx)
		s.Opening = string(receipt)
	}
	s.Next = func() (*value.Map, error) {
		_, frame, err := conn.Read(ctx)
		if err != nil {
			return nil, err
		}
		return parseEvent(string(frame), prefix)
	}
	return s, err
}

func parseEvent(text, prefix string) (*value.Map, error) {
	data, ok := strings.CutPrefix(text, prefix)
	parsed, err := value.ParseJSON([]byte(data))
	event, isObject := parsed.(*value.Map)
	if !ok || !isObject {
		return nil, fmt.Errorf("%.300q is not %q and an object: %w", text, prefix, err)
	}
	return event, nil
}
