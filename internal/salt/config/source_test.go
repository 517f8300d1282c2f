package config_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/internal/salt/config"
)

func TestSourceFollowsEditsAndKeepsTheLastGoodOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := tree{"master": "timeout: 1"}.write(t, t.TempDir())
		first := load(t, dir)
		source := config.NewSource(first)
		var log strings.Builder
		go source.Follow(t.Context(), dir, time.Second, slog.New(slog.NewTextHandler(&log, nil)))
		edit := func(files tree, polls, want time.Duration) {
			t.Helper()
			files.write(t, dir)
			time.Sleep(polls * time.Second)
			synctest.Wait()
			if got := source.Current().Timeout; got != want*time.Second {
				t.Fatalf("after %v the timeout is %v", files, got)
			}
		}

		edit(tree{"master": ""}, 1, 1) // Caught half written.
		edit(tree{"master": "timeout: 1 # the same"}, 3, 1)
		if source.Current() != first {
			t.Error("a comment replaced the configuration")
		}
		edit(tree{"master.d/new.conf": "timeout: 2"}, 2, 2)
		edit(tree{"master.d/new.conf": "timeout: [3"}, 5, 2)
		edit(tree{"master.d/new.conf": "timeout: soon"}, 5, 2)
		if n := strings.Count(log.String(), "new.conf: line"); n != 2 {
			t.Errorf("two faults were logged as:\n%s", &log)
		}
		edit(tree{"master.d/new.conf": "timeout: 4"}, 2, 4)
	})
}
