package protocol

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// sleepyMaster takes the password "right", and sleeps a second on any other.
type sleepyMaster struct {
	gate     *LoginGate
	failures atomic.Int64
}

func (m *sleepyMaster) login(t *testing.T, name, password string) (time.Duration, error) {
	start := time.Now()
	_, err := m.gate.Pass(t.Context(), link.Credentials{Username: name, Password: password}, func() (link.Token, error) {
		if password == "right" {
			return link.Token{}, nil
		}
		m.failures.Add(1)
		time.Sleep(time.Second)
		return link.Token{}, ErrBadLogin
	})
	return time.Since(start), err
}

// flood keeps 50 bad logins waiting for ten minutes, and calls meanwhile half way through.
func (m *sleepyMaster) flood(t *testing.T, name func(i int) string, meanwhile func()) {
	end := time.Now().Add(10 * time.Minute)
	var flooding sync.WaitGroup
	for i := range 50 {
		flooding.Go(func() {
			for time.Now().Before(end) {
				_, err := m.login(t, name(i), "wrong")
				if !errors.Is(err, api.Unauthenticated) && !errors.Is(err, api.RateLimited) {
					t.Errorf("a bad login gave %v", err)
				}
			}
		})
	}
	time.Sleep(5 * time.Minute)
	meanwhile()
	flooding.Wait()
}

func TestAFloodOfFailuresIsPacedAndSparesKnownUsers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &sleepyMaster{gate: NewLoginGate()}
		if _, err := m.login(t, "ann", "right"); err != nil {
			t.Fatal(err)
		}
		m.flood(t, func(i int) string { return fmt.Sprint("guess", i) }, func() {
			if took, err := m.login(t, "ann", "right"); took > 0 || err != nil {
				t.Errorf("a known login took %v and gave %v", took, err)
			}
		})
		n, most := m.failures.Load(), int64(failureBurst+11*time.Minute/failureInterval)
		if n > most {
			t.Errorf("%d failures reached the master, want at most %d", n, most)
		}
	})
}

func TestOneFailingNameDoesNotKeepOthersOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &sleepyMaster{gate: NewLoginGate()}
		newcomer := "bob"
		for m.gate.queueOf(newcomer) == m.gate.queueOf("script") {
			newcomer += "b"
		}
		m.flood(t, func(int) string { return "script" }, func() {
			if took, err := m.login(t, newcomer, "right"); took > 2*failureInterval || err != nil {
				t.Errorf("a first login took %v and gave %v", took, err)
			}
		})
	})
}
