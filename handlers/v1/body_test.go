package v1

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
)

var badBodies = map[string]string{
	`{"fun": "x"`:                          "not valid JSON",
	`{"fun": "x"} {}`:                      "more data follows",
	`fun=test.ping`:                        "not valid JSON",
	`[]`:                                   "must be a JSON object",
	``:                                     `"fun" is required`,
	`{"fun": null}`:                        `"fun" is required`,
	`{"fun": "x", "tgt": "a", "tgt": "b"}`: `"tgt" is given twice`,
	`{"fun": "x", "tgt_typ": "grain"}`:     `did you mean "tgt_type"?`,
	`{"fun": "x", "TGT": "*"}`:             `did you mean "tgt"?`,
	`{"fun": "x", "zzzzzzzzzzzz": 1}`:      "the known ones are kind, fun",
	`{"fun": "x", "wait": "yes"}`:          `"wait" takes true or false, not this string`,
	`{"fun": "x", "timeout": [1]}`:         `"timeout" takes a number, not this array`,
	"{\"fun\": \"\xff\"}":                  "not UTF-8",
	`{"fun": "x", "arg": ` + strings.Repeat("[", 101) + strings.Repeat("]", 101) + `}`: "nested more than 100 deep",
}

func TestBadBodiesNameTheCause(t *testing.T) {
	for body, want := range badBodies {
		err := decodeBody([]byte(body), &api.JobRequest{})
		if !errors.Is(err, api.InvalidRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v; want %s", body, err, want)
		}
	}
}

func TestBodyAsWindowsSavesIt(t *testing.T) {
	var request api.JobRequest
	err := decodeBody([]byte("\ufeff{\r\n\"fun\": \"x\",\r\n\"arg\": [9007199254740993]\r\n}\r\n"), &request)
	if err != nil || string(request.Arg) != "[9007199254740993]" {
		t.Errorf("arg is %s, %v", request.Arg, err)
	}
}

func FuzzBody(f *testing.F) {
	for body := range badBodies {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var request api.JobRequest
		if err := decodeBody(body, &request); err != nil && !errors.Is(err, api.InvalidRequest) {
			t.Errorf("%q would be a 500: %v", body, err)
		} else if err == nil && !json.Valid(request.Fun) {
			t.Errorf("%q passed without fun", body)
		}
	})
}
