package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/saltgate/saltgate/api"
)

// requests are what the operators ask of the gateway when the demo starts. Their targets are small in any fleet.
var requests = []struct {
	user, path, body string
	status           int
}{
	{"admin", "/tokens", `{"name": "grafana"}`, http.StatusCreated},
	{"viewer", "/tokens", `{"name": "wallboard"}`, http.StatusCreated},
	{"webops", "/jobs", `{"tgt": "db1", "fun": "cmd.run", "arg": ["whoami"]}`, http.StatusForbidden},
	{"webops", "/jobs", `{"tgt": "web?", "fun": "grains.get", "arg": ["kernelrelease"]}`, http.StatusAccepted},
	{"admin", "/jobs", `{"tgt": "cache?", "fun": "test.ping"}`, http.StatusAccepted},
	{
		"admin", "/rollouts", `{"tgt": "db?", "fun": "state.apply", "arg": ["postgres"], "batch_size": 2}`,
		http.StatusAccepted,
	},
	{
		"admin", "/rollouts",
		`{"tgt": "web?", "fun": "state.apply", "arg": ["nginx"], "batch_size": 1, "metadata": {"ticket": "OPS-1182"}}`,
		http.StatusAccepted,
	},
	{
		"admin", "/rollouts",
		`{"tgt": "app? or app1?", "tgt_type": "compound", "fun": "state.apply", "arg": ["shop"], ` +
			`"batch_size": 2, "pause": 45}`,
		http.StatusAccepted,
	},
}

func operate(ctx context.Context, url string) error {
	logins := map[string]api.Login{}
	for _, r := range requests {
		login, known := logins[r.user]
		if !known {
			credentials := fmt.Sprintf(`{"username": %q, "password": %[1]q}`, r.user)
			if err := post(ctx, url+"/api/v1/login", "", credentials, http.StatusOK, &login); err != nil {
				return err
			}
			logins[r.user] = login
		}
		if err := post(ctx, url+"/api/v1"+r.path, login.Token, r.body, r.status, new(any)); err != nil {
			return err
		}
	}
	return nil
}

func post(ctx context.Context, url, token, body string, status int, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != status {
		return fmt.Errorf("POST %s gave %s", url, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
