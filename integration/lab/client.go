package lab

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/openapi/client"
)

// Client calls a gateway in a test. A response under /api/v1 that the OpenAPI
// document does not describe fails that test.
type Client struct {
	*client.ClientWithResponses
	// Token is the login's JWT, or empty. It goes with each request under
	// /api/v1 that has no Authorization header of its own.
	Token string
	// HTTP sends the requests. Use it directly for streams.
	HTTP *http.Client

	t   testing.TB
	url string
}

// Response is an answer, read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Login returns a client logged in as admin, webops or viewer.
func (l *Lab) Login(t testing.TB, user string) *Client {
	t.Helper()
	return l.Gateway.Login(t, user)
}

// Anonymous returns a client without a login.
func (l *Lab) Anonymous(t testing.TB) *Client {
	t.Helper()
	return l.Gateway.Anonymous(t)
}

// Login returns a client logged in as a user whose password is their name.
func (g *Gateway) Login(t testing.TB, user string) *Client {
	t.Helper()
	c := g.Anonymous(t)
	credentials := client.LoginRequest{Username: user, Password: user, Eauth: new("file")}
	reply, err := c.LoginWithResponse(t.Context(), credentials)
	Check(t, err)
	if reply.JSON200 == nil {
		t.Fatalf("logging in as %s: %s: %s", user, reply.Status(), reply.Body)
	}
	c.Token = reply.JSON200.Token
	return c
}

// Anonymous returns a client without a login.
func (g *Gateway) Anonymous(t testing.TB) *Client {
	t.Helper()
	c := &Client{t: t, url: g.URL}
	c.HTTP = &http.Client{
		Transport:     &transport{client: c, next: &http.Transport{DisableKeepAlives: true}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var err error
	c.ClientWithResponses, err = client.NewClientWithResponses(g.URL+apiRoot, client.WithHTTPClient(c.HTTP))
	Check(t, err)
	return c
}

// Do sends what the generated client cannot: bad input, and routes outside
// /api/v1. The path starts at the server's root, as in /api/v1/jobs. A header is
// "Name: value". A body is labelled as JSON unless a header says otherwise.
func (c *Client) Do(method, path, body string, headers ...string) Response {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	Check(c.t, err)
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(name, strings.TrimSpace(value))
	}
	response, err := c.HTTP.Do(request)
	Check(c.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	Check(c.t, err)
	return Response{Status: response.StatusCode, Header: response.Header, Body: answer}
}

// transport adds the login to requests under /api/v1, and validates the answers.
type transport struct {
	client *Client
	next   http.RoundTripper
}

func (tr *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(request.URL.Path, apiRoot+"/") {
		return tr.next.RoundTrip(request)
	}
	if _, own := request.Header["Authorization"]; !own && tr.client.Token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+tr.client.Token)
	}
	response, err := tr.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := peekJSON(response)
	if err != nil {
		return nil, err
	}
	if err := validate(request, response, body); err != nil {
		tr.client.t.Errorf("%s %s answered %s, against the OpenAPI document: %v\n%.2000s",
			request.Method, request.URL.RequestURI(), response.Status, err, body)
	}
	return response, nil
}
