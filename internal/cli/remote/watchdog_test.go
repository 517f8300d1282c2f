package remote_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/internal/cli/filesync"
	"github.com/saltgate/saltgate/internal/cli/remote"
	"github.com/saltgate/saltgate/internal/cli/run"
	"github.com/saltgate/saltgate/internal/platform/pipetest"
	"github.com/saltgate/saltgate/openapi/client"
)

type routes map[string]http.HandlerFunc

// connect gives a gateway that is frozen but for the routes.
func connect(t *testing.T, working routes) *remote.Gateway {
	t.Helper()
	network := pipetest.Listen()
	mux := http.NewServeMux()
	mux.HandleFunc("/", freeze)
	for pattern, handler := range working {
		mux.HandleFunc(pattern, handler)
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Hour}
	go func() { _ = server.Serve(network) }()
	t.Cleanup(func() { _ = server.Close() })
	transport := &http.Transport{DialContext: network.DialContext}
	gateway, err := remote.ConnectOver(remote.Settings{URL: "http://gateway"}, t.Context(), transport)
	if err != nil {
		t.Fatal(err)
	}
	return gateway
}

func freeze(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice a client that leaves.
	<-r.Context().Done()
}

func answer(after time.Duration, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(after)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, text)
	}
}

// within runs a test on a clock of its own, and holds it to a time on that clock.
func within(t *testing.T, limit time.Duration, test func(ctx context.Context, t *testing.T)) {
	t.Helper()
	t.Setenv("SALTGATE_TOKEN", "token")
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		test(ctx, t)
		if ctx.Err() != nil {
			t.Errorf("it was still waiting after %s", limit)
		}
	})
}

func runJob(ctx context.Context, gateway *remote.Gateway) (run.Status, error) {
	runner := run.Run{Gateway: gateway, Out: io.Discard, Progress: io.Discard}
	return runner.Job(ctx, client.JobRequest{Tgt: "*", Fun: "test.ping"})
}

func syncFiles(ctx context.Context, gateway *remote.Gateway, dir string) error {
	_, err := filesync.Sync(ctx, filesync.Options{
		Client: gateway.ClientWithResponses, Dir: dir, Progress: func(int64) io.Writer { return io.Discard },
	})
	return err
}

func TestAJobSentToAFrozenGatewayIsUnknownAndKeepsItsKey(t *testing.T) {
	within(t, 2*time.Minute, func(ctx context.Context, t *testing.T) {
		var mu sync.Mutex
		tries := map[string]int{}
		status, err := runJob(ctx, connect(t, routes{"POST /api/v1/jobs": func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			tries[r.Header.Get("Idempotency-Key")]++
			mu.Unlock()
			freeze(w, r)
		}}))
		if status != run.Unknown || !errors.Is(err, remote.ErrSilent) ||
			!strings.Contains(err.Error(), "may have started") {
			t.Errorf("got the status %d and %v", status, err)
		}
		mu.Lock()
		defer mu.Unlock()
		if len(tries) != 1 || tries[""] > 0 {
			t.Errorf("it was sent with the keys %v", tries)
		}
	})
}

func TestAJobWhoseGatewayFreezesIsUnknown(t *testing.T) {
	within(t, 2*time.Minute, func(ctx context.Context, t *testing.T) {
		status, err := runJob(ctx, connect(t, routes{
			"POST /api/v1/jobs": answer(0, `{"jid": "7", "status": "running"}`),
		}))
		if status != run.Unknown || !errors.Is(err, remote.ErrSilent) || !strings.Contains(err.Error(), "job 7") {
			t.Errorf("got the status %d and %v", status, err)
		}
	})
}

func TestASlowGatewayThatIsAliveIsAwaited(t *testing.T) {
	within(t, time.Hour, func(ctx context.Context, t *testing.T) {
		status, err := runJob(ctx, connect(t, routes{
			"/healthz":               answer(0, "{}"),
			"POST /api/v1/jobs":      answer(30*time.Minute, `{"jid": "7", "status": "succeeded"}`),
			"/api/v1/jobs/7/returns": answer(10*time.Minute, `{"items": []}`),
		}))
		if status != run.Succeeded || err != nil {
			t.Errorf("got the status %d and %v", status, err)
		}
	})
}

func TestASyncEndsOnlyWhenNothingComes(t *testing.T) {
	const content = "0123456789"
	const format = `{"etag": "", "items": [{"path": "f", "type": "file", "size": 10, "etag": "%x"}]}`
	listing := answer(0, fmt.Sprintf(format, sha256.Sum256([]byte(content))))
	trickle := func(bytes int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			for i := range bytes {
				time.Sleep(15 * time.Second)
				_, _ = io.WriteString(w, content[i:i+1])
				_ = http.NewResponseController(w).Flush()
			}
			if bytes < len(content) {
				freeze(w, r)
			}
		}
	}
	download := func(bytes int) routes {
		return routes{"/api/v1/files": listing, "/api/v1/files/content": trickle(bytes)}
	}
	for name, c := range map[string]struct {
		working routes
		limit   time.Duration
		want    error
	}{
		"frozen":               {nil, time.Minute, remote.ErrSilent},
		"frozen in a download": {download(1), time.Minute + time.Second, remote.ErrSilent},
		"alive and stuck":      {routes{"/healthz": answer(0, "{}")}, 16 * time.Minute, remote.ErrSilent},
		"a slow download":      {download(len(content)), time.Hour, nil},
	} {
		t.Run(name, func(t *testing.T) {
			within(t, c.limit, func(ctx context.Context, t *testing.T) {
				if err := syncFiles(ctx, connect(t, c.working), t.TempDir()); !errors.Is(err, c.want) {
					t.Errorf("got %v, want %v", err, c.want)
				}
			})
		})
	}
}
