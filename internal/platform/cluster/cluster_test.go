//go:build external

package cluster_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

var quiet = slog.New(slog.DiscardHandler)

func open(t *testing.T, o cluster.Options) *cluster.Cluster {
	t.Helper()
	o.Log = quiet
	c, err := cluster.Open(t.Context(), o)
	testkit.Check(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// background runs a task until stop or the test's end, and waits for it.
func background(t *testing.T, task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { task(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t, "requirepass right")
	for url, want := range map[string]string{
		server.Address:                                       "must look like",
		"http://:hunter2@" + server.Address:                  "must look like",
		"redis://:hunter2#x@" + server.Address:               "percent-encoded",
		"redis://:hunter2/x@" + server.Address:               "percent-encoded",
		"redis://:1/hunter2@" + server.Address:               "percent-encoded",
		"redis://:hunter2@" + server.Address + "/first":      "database number",
		"redis://:hunter2@" + server.Address + "?colour=red": "colour",
		"redis://:hunter2@" + server.Address:                 "WRONGPASS",
		server.URL:                                           "NOAUTH",
		server.URL + "?master_name=main&route_randomly=true": "master alone",
	} {
		_, err := cluster.Open(t.Context(), cluster.Options{URL: url, Log: quiet})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v, and should speak of %q", url, err, want)
		}
	}
	open(t, cluster.Options{URL: "redis://:right@" + server.Address + "/3"})
}

func TestAnOutageIsA503ThatNamesNoAddressAndEndsByItself(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t)
	c := open(t, cluster.Options{URL: server.URL})
	background(t, c.Run)
	refused := func(when string) {
		t.Helper()
		if err := c.Ping(t.Context()); !errors.Is(err, api.Unavailable) || strings.Contains(err.Error(), server.Port()) {
			t.Errorf("%s: %v", when, err)
		}
	}
	recovers := func() { testkit.Eventually(t, "Redis to answer", func() bool { return c.Ping(t.Context()) == nil }) }

	before := c.Connections()
	server.Stop()
	refused("stopped")
	server.Start(t)
	recovers()
	if c.Connections() == before {
		t.Error("a restart went unnoticed")
	}

	thaw := server.Freeze()
	refused("frozen")
	testkit.Eventually(t, "calls to fail without waiting", func() bool {
		start := time.Now()
		return c.Ping(t.Context()) != nil && time.Since(start) < cluster.Timeout/2
	})
	thaw()
	recovers()
}

// subscribe gives the messages, and the number of times that the subscription has begun.
func subscribe(t *testing.T, c *cluster.Cluster) (messages chan string, begun *atomic.Int32) {
	messages, begun = make(chan string, 100), &atomic.Int32{}
	background(t, func(ctx context.Context) {
		c.Subscribe(ctx, "news", func(payload []byte) {
			if payload == nil {
				begun.Add(1)
			} else {
				messages <- string(payload)
			}
		})
	})
	testkit.Eventually(t, "the subscription", func() bool { return begun.Load() > 0 })
	return messages, begun
}

func TestMessagesStayInTheirDatabaseAndComeAgainAfterARestart(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t)
	c, otherSite := open(t, cluster.Options{URL: server.URL}), open(t, cluster.Options{URL: server.URL + "/1"})
	messages, begun := subscribe(t, c)
	server.Stop()
	before := begun.Load()
	server.Start(t)
	testkit.Eventually(t, "word that messages may have been missed", func() bool { return begun.Load() > before })
	testkit.Eventually(t, "the other site's message", func() bool {
		return otherSite.Publish(t.Context(), "news", []byte("theirs")) == nil
	})
	testkit.Eventually(t, "our message", func() bool { return c.Publish(t.Context(), "news", []byte("ours")) == nil })
	if got := <-messages; got != "ours" {
		t.Errorf("heard %q", got)
	}
}
