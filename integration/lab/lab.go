package lab

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/servertest"
)

// Lab is a master with saltgate in front of it.
type Lab struct {
	*Master
	Gateway *Gateway
	// closers end what stands behind a gateway that is a follower.
	closers []func()
}

// New starts a lab that runs until Close. With LAB_REPLICAS=1 its gateway is a follower, beside a leader that tests
// do not see.
func New(ctx context.Context, opts Options) (*Lab, error) {
	go Binary() //nolint:errcheck // builds while the master starts; StartGateway reports a failure
	opts.SaltAPI = opts.SaltAPI || opts.Gateway.Proxy
	master, err := StartMaster(ctx, opts)
	if err != nil {
		return nil, err
	}
	l := &Lab{Master: master}
	if os.Getenv("LAB_REPLICAS") != "" {
		err = l.StartFollower(ctx, opts.Gateway)
	} else {
		l.Gateway, err = master.StartGateway(ctx, opts.Gateway)
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close ends the gateway and the master.
func (l *Lab) Close() {
	l.CloseGateways()
	l.Master.Close()
}

// CloseGateways ends the gateway and what stands behind it, and leaves the master running.
func (l *Lab) CloseGateways() {
	if l.Gateway != nil {
		l.Gateway.Close()
	}
	for _, closer := range slices.Backward(l.closers) {
		closer()
	}
}

// Start gives a test a lab of its own, which ends with the test. A test that
// fails also prints the end of the gateway's log.
func Start(t testing.TB, opts Options) *Lab {
	t.Helper()
	l, err := New(t.Context(), opts)
	Check(t, err)
	t.Cleanup(l.Close)
	l.Gateway.watchLog(t)
	return l
}

var shared struct {
	once sync.Once
	lab  *Lab
	err  error
}

// Shared returns the one default lab of this test binary: three minions, and
// salt-api when Salt is real. Its tests may run jobs and add files in a folder
// of their own. They must not stop or reconfigure anything, and must expect
// other tests' jobs and files.
func Shared(t testing.TB) *Lab {
	t.Helper()
	shared.once.Do(func() { shared.lab, shared.err = New(context.Background(), Options{SaltAPI: RealSalt()}) })
	Check(t, shared.err)
	shared.lab.Gateway.watchLog(t)
	return shared.lab
}

// CloseShared ends the shared lab, if a test started it. It is for TestMain.
func CloseShared() {
	if shared.lab != nil {
		shared.lab.Close()
	}
}

// watchLog fails the test if the gateway reports a data race meanwhile, and
// prints the log of a failed test.
func (g *Gateway) watchLog(t testing.TB) {
	before := len(g.Log())
	t.Cleanup(func() {
		log := g.Log()
		if _, report, raced := strings.Cut(log[min(before, len(log)):], "WARNING: DATA RACE"); raced {
			t.Errorf("saltgate has a data race:%.6000s", report)
		}
		if t.Failed() {
			t.Logf("the end of saltgate's log:\n%s", servertest.Tail(log))
		}
	})
}
