package v1

import (
	"cmp"
	"encoding/json"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/normalize/value"
)

// jobRequest converts a request's body for the job service.
func jobRequest(body api.JobRequest) (r jobs.Request, err error) {
	r.Kind = cmp.Or(body.Kind, api.KindLocal)
	r.Fun, err = freeForm[any]("fun", "a name", body.Fun)
	if err != nil {
		return r, err
	}
	r.Arg, err = freeForm[[]any]("arg", "a list", body.Arg)
	if err != nil {
		return r, err
	}
	r.Kwarg, err = freeForm[*value.Map]("kwarg", "an object", body.Kwarg)
	if err != nil {
		return r, err
	}
	if err := checkKind(r.Kind); err != nil {
		return r, err
	}
	if r.Kind != api.KindLocal {
		return r, refuseLocalFields(body)
	}
	err = readLocalFields(&r, body)
	return r, err
}

// checkKind takes the empty kind too, which stands for local.
func checkKind(kind api.JobKind) error {
	switch kind {
	case "", api.KindLocal, api.KindRunner, api.KindWheel:
		return nil
	}
	return api.InvalidRequest.Errorf("kind must be local, runner or wheel, not %.40q", kind)
}

// freeForm reads a field that holds Salt's data. An absent or null one is the zero T.
func freeForm[T any](name, want string, raw json.RawMessage) (typed T, err error) {
	if !given(raw) {
		return typed, nil
	}
	v, err := value.ParseJSON(raw)
	typed, ok := v.(T)
	if err != nil || !ok {
		return typed, api.InvalidRequest.Errorf("the field %q takes %s", name, want)
	}
	return typed, nil
}

func given(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

// readLocalFields reads the fields that only a job on minions has.
func readLocalFields(r *jobs.Request, body api.JobRequest) error {
	if err := readTarget(r, body); err != nil {
		return err
	}
	if err := readMetadata(r, body.Metadata); err != nil {
		return err
	}
	return readTimeout(r, body.Timeout)
}

// refuseLocalFields keeps a target from being dropped in silence.
func refuseLocalFields(body api.JobRequest) error {
	fields := []struct {
		name  string
		given bool
	}{
		{"tgt", given(body.Tgt)}, {"tgt_type", body.TgtType != ""}, {"expr_form", body.ExprForm != ""},
		{"match", body.Match != ""}, {"delimiter", body.Delimiter != nil},
	}
	for _, field := range fields {
		if field.given {
			return api.InvalidRequest.Errorf("a %s job has no target; if the function takes %q, give it in kwarg",
				body.Kind, field.name)
		}
	}
	if given(body.Metadata) {
		return api.InvalidRequest.Errorf("Salt keeps no metadata with a %s job", body.Kind)
	}
	return readTimeout(&jobs.Request{}, body.Timeout)
}

func readTarget(r *jobs.Request, body api.JobRequest) (err error) {
	if !given(body.Tgt) {
		return api.InvalidRequest.Errorf(`the field "tgt" is required for a local job`)
	}
	r.Target, err = targetSpec(api.PreviewRequest{
		Tgt: body.Tgt, TgtType: body.TgtType, ExprForm: body.ExprForm, Match: body.Match, Delimiter: body.Delimiter,
	})
	return err
}

func readMetadata(r *jobs.Request, raw json.RawMessage) error {
	if len(raw) > api.MaxMetadataBytes {
		return api.TooLarge.Errorf("the metadata is larger than %d KiB, and every minion would send it back",
			api.MaxMetadataBytes>>10)
	}
	metadata, err := freeForm[*value.Map]("metadata", "an object", raw)
	if metadata != nil {
		r.Metadata = metadata
	}
	return err
}

func readTimeout(r *jobs.Request, seconds *float64) error {
	if seconds == nil {
		return nil
	}
	if *seconds < api.MinJobTimeout.Seconds() || *seconds > api.MaxJobTimeout.Seconds() {
		return api.InvalidRequest.Errorf("timeout must be from %v to %v seconds",
			api.MinJobTimeout.Seconds(), api.MaxJobTimeout.Seconds())
	}
	r.Timeout = time.Duration(*seconds * float64(time.Second))
	return nil
}

// idempotencyKey gives the request's key for jobs.Request, apart from the keys that services choose themselves.
func idempotencyKey(c echo.Context) (string, error) {
	keys := c.Request().Header.Values("Idempotency-Key")
	switch {
	case len(keys) == 0:
		return "", nil
	case len(keys) > 1 || keys[0] == "" || utf8.RuneCountInString(keys[0]) > api.MaxIdempotencyKeyLength:
		return "", api.InvalidRequest.Errorf("give one Idempotency-Key, of 1 to %d characters",
			api.MaxIdempotencyKeyLength)
	}
	return "request:" + keys[0], nil
}
