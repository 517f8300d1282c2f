package handlers

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// net/http marks the answer with "Connection: close" exactly when it will also wait for the client to read it.
func TestATooLargeBodyEndsTheConnectionGently(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		(&recorder{ResponseWriter: w, request: r}).WriteHeader(http.StatusRequestEntityTooLarge)
	}))
	defer server.Close()
	response, err := http.Post(server.URL, "application/json", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if !response.Close {
		t.Error("the server was not told of the overflow")
	}
}
