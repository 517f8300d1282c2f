// Package remote connects saltgate's own commands to a gateway, through the generated client.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/openapi/client"
)

const maxConnections = 32

// Settings name a gateway. Credentials come from variables alone, as a command line is there for all to see.
type Settings struct {
	URL string `default:"http://127.0.0.1:8000" placeholder:"URL" help:"The gateway. Default: http://127.0.0.1:8000. Set SALTGATE_TOKEN, or SALTGATE_USERNAME and SALTGATE_PASSWORD (and SALTGATE_EAUTH if the master has several). SSL_CERT_FILE names a private certificate authority."`
}

// Gateway is a logged-in client.
type Gateway struct {
	*client.ClientWithResponses
	ownLogin bool
}

// Connect takes the token in SALTGATE_TOKEN, or logs in with SALTGATE_USERNAME and SALTGATE_PASSWORD.
func (s Settings) Connect(ctx context.Context) (*Gateway, error) {
	return s.connect(ctx, &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxConnections})
}

func (s Settings) connect(ctx context.Context, transport http.RoundTripper) (*Gateway, error) {
	parsed, err := url.Parse(s.URL)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, fmt.Errorf("--url must look like https://HOST:PORT, not %q", s.URL)
	}
	base := strings.TrimSuffix(strings.TrimRight(s.URL, "/"), "/api/v1")
	server := base + "/api/v1"
	httpClient := client.WithHTTPClient(&http.Client{
		Transport: watchdog{next: transport, healthURL: base + "/healthz"},
		// A redirect would turn a POST into a GET, or carry the password elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	g := &Gateway{}
	token := strings.TrimSpace(os.Getenv("SALTGATE_TOKEN"))
	g.ownLogin = token == ""
	if g.ownLogin {
		token, err = login(ctx, server, httpClient)
		if err != nil {
			return nil, err
		}
	}
	g.ClientWithResponses, err = client.NewClientWithResponses(server, httpClient, client.WithToken(token))
	return g, err
}

func login(ctx context.Context, server string, httpClient client.ClientOption) (string, error) {
	request := client.LoginRequest{
		Username: os.Getenv("SALTGATE_USERNAME"), Password: os.Getenv("SALTGATE_PASSWORD"),
		Eauth: new(os.Getenv("SALTGATE_EAUTH")),
	}
	if request.Username == "" {
		return "", errors.New("set SALTGATE_TOKEN, or SALTGATE_USERNAME and SALTGATE_PASSWORD")
	}
	anonymous, err := client.NewClient(server, httpClient)
	if err != nil {
		return "", err
	}
	answer, err := Call[client.Login](func() (*http.Response, error) { return anonymous.Login(ctx, request) })
	return answer.Token, err
}

// Close ends the login, if Connect made it.
func (g *Gateway) Close(ctx context.Context) {
	if g.ownLogin {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_, _ = g.LogoutWithResponse(ctx) // A login that is left ends by itself.
	}
}

// Call makes one of the client's plain calls, and gives a T for a success, and else a Refusal.
func Call[T any](send func() (*http.Response, error)) (answer T, err error) {
	response, err := send()
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return answer, Refusal(response, body)
	}
	return answer, json.Unmarshal(body, &answer)
}

// Refusal is the error that an unwanted answer stands for. errors.Is finds its api.Code.
func Refusal(response *http.Response, body []byte) error {
	var problem api.Problem
	if json.Unmarshal(body, &problem) != nil || problem.Code == "" {
		return fmt.Errorf("%s answered %s, which is not from saltgate's API",
			response.Request.URL.Host, response.Status)
	}
	return problem.Code.Errorf("%s (%s)", problem.Detail, string(problem.Code))
}
