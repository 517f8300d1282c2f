package guard

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/pipetest"
)

// testServer is a guarded server on a network in memory.
type testServer struct{ *pipetest.Listener }

func guarded(t *testing.T, handler http.HandlerFunc) testServer {
	guard := Wrap(handler)
	passCopy := func(w http.ResponseWriter, r *http.Request) { guard.ServeHTTP(w, r.WithContext(r.Context())) }
	server := &http.Server{ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(passCopy)}
	listener := pipetest.Listen()
	go server.Serve(listener) //nolint:errcheck // It ends with the test.
	t.Cleanup(func() {
		_ = server.Close()
		time.Sleep(time.Hour) // Lets the handlers that still sleep finish.
	})
	return testServer{listener}
}

// post sends a request that announces a length, and the given part of its body.
func (s testServer) post(length int, part string) net.Conn {
	client := s.Dial()
	go fmt.Fprintf(client, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", length, part)
	return client
}

func wantAnswer(t *testing.T, c net.Conn, status int, after time.Duration) {
	t.Helper()
	began := time.Now()
	response, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	if err != nil || response.StatusCode != status || time.Since(began).Round(time.Second) != after {
		t.Errorf("got %s and %v after %v, want %d after %v", response.Status, err, time.Since(began), status, after)
	}
}

// waitForAJob reads the body, and then takes an hour.
func waitForAJob(w http.ResponseWriter, r *http.Request) {
	switch _, err := io.Copy(io.Discard, r.Body); {
	case errors.Is(err, api.RateLimited):
		w.WriteHeader(http.StatusTooManyRequests)
	case err != nil:
		w.WriteHeader(http.StatusBadRequest)
	default:
		time.Sleep(time.Hour)
		if r.Context().Err() != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}
}

func TestABodyMustKeepComing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := guarded(t, waitForAJob)
		wantAnswer(t, server.post(2, "{}"), http.StatusOK, time.Hour)
		wantAnswer(t, server.post(2, "{"), http.StatusBadRequest, stallTimeout)
		dripping := server.post(1000, "")
		go func() {
			for err := error(nil); err == nil; _, err = dripping.Write([]byte(" ")) {
				time.Sleep(stallTimeout - time.Second)
			}
		}()
		wantAnswer(t, dripping, http.StatusBadRequest, bodyTimeout)
	})
}

func TestABodyThatNobodyReadsCannotHoldTheConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refuse := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }
		c := guarded(t, refuse).post(2, "{")
		began := time.Now()
		_, _ = io.Copy(io.Discard, c)
		if time.Since(began).Round(time.Second) != stallTimeout {
			t.Errorf("the connection was closed after %v", time.Since(began))
		}
	})
}

func TestLargeBodiesShareABudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := guarded(t, waitForAJob)
		large := strings.Repeat(" ", bodyBudget*2/3)
		first := server.post(len(large), large)
		synctest.Wait()
		wantAnswer(t, server.post(len(large), large), http.StatusTooManyRequests, budgetWait)
		wantAnswer(t, first, http.StatusOK, time.Hour-budgetWait)
		wantAnswer(t, server.post(len(large), large), http.StatusOK, time.Hour)
	})
}

func TestBodiesOfManyValuesShareABudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := guarded(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := ReadBody(r, largeBody, false)
			values, _ := strconv.Atoi(string(body))
			err := HoldValues(r, values/2)
			if err == nil {
				err = HoldValues(r, values-values/2)
			}
			if refusal, ok := errors.AsType[*api.Error](err); ok {
				w.WriteHeader(refusal.Code.Status())
			} else if values == MaxValues {
				time.Sleep(time.Hour)
			}
		})
		post := func(values int) net.Conn { return server.post(len(strconv.Itoa(values)), strconv.Itoa(values)) }
		wantAnswer(t, post(MaxValues+1), http.StatusRequestEntityTooLarge, 0)
		first := post(MaxValues)
		synctest.Wait()
		second := post(MaxValues)
		synctest.Wait()
		wantAnswer(t, post(manyValues), http.StatusOK, 0)
		wantAnswer(t, second, http.StatusTooManyRequests, budgetWait)
		wantAnswer(t, first, http.StatusOK, time.Hour-budgetWait)
		wantAnswer(t, post(MaxValues), http.StatusOK, time.Hour)
	})
}

func TestARequestThatGrowsDoesNotWaitForOneThatWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := guarded(t, func(w http.ResponseWriter, r *http.Request) {
			err := HoldValues(r, MaxValues-1)
			time.Sleep(time.Second)
			if err == nil {
				err = HoldValues(r, 1)
			}
			if err != nil {
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		first := server.post(1, " ")
		synctest.Wait()
		second := server.post(1, " ")
		wantAnswer(t, first, http.StatusOK, 2*time.Second)
		wantAnswer(t, second, http.StatusOK, 0)
	})
}

func TestAnAnswerMustKeepGoing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pieces = 10
		written := make(chan error)
		server := guarded(t, func(w http.ResponseWriter, _ *http.Request) {
			_, err := w.Write(make([]byte, pieces*writePiece))
			written <- err
		})
		slow := server.post(0, "")
		go func() {
			for err := error(nil); err == nil; _, err = io.CopyN(io.Discard, slow, writePiece) {
				time.Sleep(stallTimeout / 3)
			}
		}()
		if err := <-written; err != nil {
			t.Errorf("a slow reader was cut off: %v", err)
		}
		began := time.Now()
		server.post(0, "")
		if <-written == nil || time.Since(began) != stallTimeout {
			t.Errorf("a client that does not read held its answer for %v", time.Since(began))
		}
	})
}
