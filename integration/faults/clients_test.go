package faults_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// stall opens a connection, sends the start of a request, and reads nothing.
func (c caller) stall(start string) net.Conn {
	c.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
	lab.Check(c.t, err)
	c.t.Cleanup(func() { conn.Close() })
	login := " HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer " + c.Token + "\r\nX-Auth-Token: " + c.Token + "\r\n"
	_, err = io.WriteString(conn, strings.ReplaceAll(start, "$LOGIN", login))
	lab.Check(c.t, err)
	return conn
}

func TestClientsThatStallHoldUpNobodyAndAreDropped(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 1, Simulator: true,
		Files: map[string]string{"srv/salt/large": strings.Repeat("0123456789abcdef", 2<<20)},
	})
	admin := login(t, l.Gateway, "admin")
	admin.awaitRecovery()
	const download = "GET /api/v1/files/content?path=large"
	if a := admin.try(download, ""); !a.ok() {
		t.Fatal(a)
	}
	const each = 20
	before := admin.metric("process_open_fds")
	starts := []string{
		"", "GET /api/v1/me$LOGIN",
		"POST /api/v1/jobs$LOGINContent-Length: 9\r\n\r\n{", "POST /$LOGINTransfer-Encoding: chunked\r\n\r\n1\r\n[\r\n",
		"POST /api/v1/jobs HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{",
		download + "$LOGIN\r\n", "GET /api/v1/events$LOGIN\r\n", "GET /events$LOGIN\r\n",
	}
	for _, start := range starts {
		for range each {
			admin.stall(start)
		}
	}
	listener := admin.listen("/api/v1/events?type=job_ended")
	for range 40 { // More than the sockets' buffers hold.
		l.Sim.Fire("filler", value.NewMap("text", strings.Repeat("a", 256<<10)))
	}
	a := admin.attempt(v1Wait)
	if !a.ok() {
		t.Fatalf("a job got %v", a.answer)
	}
	listener.await(t, a.jid())
	lab.Eventually(t, "the stalled clients to be dropped", func() bool {
		return admin.metric("process_open_fds") < before+each
	})
}

func TestCallersWhoHangUpLeaveNothingHalfDone(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 1})
	admin, random := login(t, l.Gateway, "admin"), seeded("hanging up")
	admin.awaitRecovery()
	before := admin.metric("go_goroutines")
	var attempts []attempt
	for i := range sized(60, 1000) {
		if i%10 == 0 {
			admin.awaitMinions()
		}
		a := attempt{way: pick(random, v1Async, v1Wait, dialectAsync, dialectWait), mark: newMark()}
		ctx, hangUp := context.WithTimeout(t.Context(), time.Duration(random.IntN(5000))*time.Microsecond)
		a.answer = admin.send(ctx, a.route, strings.NewReader(fmt.Sprintf(a.body, a.mark)))
		hangUp()
		attempts = append(attempts, a)
	}
	lab.Eventually(t, "their requests to end", func() bool { return admin.metric("go_goroutines") < before+10 })
	admin.awaitRest()
	published, trail := readLedger(t, l.Master), auditedJobs(admin)
	for _, a := range attempts {
		published.judge(t, a)
		checkTrail(t, a, published[a.mark], trail[a.mark])
	}
	checkHistory(admin, published)
}

func TestAFloodIsTurnedAwayAndNeverAnsweredWithNothing(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 1, Simulator: true, Gateway: lab.GatewayOptions{Args: []string{"--master-timeout", "5m"}},
	})
	admin := login(t, l.Gateway, "admin")
	admin.awaitRecovery()
	lab.Check(t, l.Stall())
	attempts := make([]attempt, sized(1200, 4000))
	refused := make(chan struct{}, len(attempts))
	var callers sync.WaitGroup
	for i := range attempts {
		callers.Go(func() {
			attempts[i] = admin.attempt([]way{v1Async, dialectAsync}[i%2])
			if !attempts[i].ok() {
				refused <- struct{}{}
			}
		})
	}
	<-refused
	must[api.JobList](admin, "GET /api/v1/jobs", "") // Reads of our own data do not queue behind the master.
	lab.Check(t, l.Resume())
	callers.Wait()
	published := readLedger(t, l.Master)
	for _, a := range attempts {
		published.judge(t, a)
		if a.inDoubt() || a.ok() && a.jid() == "" {
			t.Errorf("%s got %v, want a job or a refusal", a.route, a.answer)
		}
	}
	t.Logf("%d of %d were turned away", len(refused)+1, len(attempts))
	admin.awaitRecovery()
}
