package proxy

import (
	"bufio"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/saltarg"
)

// collected is a listener that keeps the events.
type collected []link.Event

func (*collected) Connected()           {}
func (*collected) Disconnected(error)   {}
func (c *collected) Event(e link.Event) { *c = append(*c, e) }

func FuzzEventStream(f *testing.F) {
	f.Add("retry: 400\ntag: a\ndata: {\"tag\": \"a\", \"data\": {\"n\": NaN}}\n\ntag: b\ndata: [")
	f.Fuzz(func(t *testing.T, before string) {
		var heard collected
		l := &Link{options: Options{Log: slog.New(slog.DiscardHandler)}}
		lines := bufio.NewScanner(strings.NewReader(before + "\ndata: {\"tag\": \"last\", \"data\": {}}\n\n"))
		lines.Buffer(nil, maxReply)
		l.deliver(lines, &heard)
		if len(heard) == 0 || heard[len(heard)-1].Tag != "last" {
			t.Errorf("what came before hid a good event: %v", heard)
		}
	})
}

func FuzzErrorPage(f *testing.F) {
	f.Add(uint8(3), []byte("<html><p>Message &#39;timed&#39; out</p><pre>Traceback"))
	f.Fuzz(func(t *testing.T, above500 uint8, page []byte) {
		status := http.StatusInternalServerError + int(above500%100)
		err := refusal(true, status, page)
		if !errors.Is(err, api.OutcomeUnknown) && !strings.Contains(string(page), "&") &&
			!strings.Contains(string(page), "Salt Master is not available") {
			t.Errorf("a write that was answered with %d gave %v, and may be sent again", status, err)
		}
	})
}

func FuzzQuotedArgument(f *testing.F) {
	f.Add("{a: 1} # \"é\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		quoted, err := quoteArguments([]any{text})
		if err != nil {
			return
		}
		if read, _ := saltarg.Parse(quoted); len(read) != 1 || read[0] != text {
			t.Errorf("salt-api would read %q as %q", text, read)
		}
	})
}
