package tops

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/top"
	"github.com/saltgate/saltgate/normalize/value"
)

// reading is the file server during one request. It implements top.Files.
type reading struct {
	Service
	ctx      context.Context
	settings top.Settings
	// template gives the data of a file that needs a minion.
	template func(file top.File, text []byte) (any, error)
	read     []api.TopFile
	// unparsable says that a file which is no template has failed.
	unparsable bool
}

func (s Service) reading(ctx context.Context, caller *auth.Caller, saltenv string) (*reading, error) {
	if !caller.Rights().ReadsFiles() {
		return nil, api.Forbidden.Errorf("reading top files needs the right to the wheel function file_roots.read")
	}
	conf, err := s.Config.AwaitRelease(ctx)
	if err != nil {
		return nil, err
	}
	settings := top.Settings{Opts: conf.Opts, Saltenv: saltenv, Targeting: conf.Targeting()}
	return &reading{Service: s, ctx: ctx, settings: settings, read: []api.TopFile{}}, nil
}

func (r *reading) Envs() ([]string, error) { return r.Files.EnvironmentNames(r.ctx) }

func (r *reading) Paths(env string) ([]string, error) {
	manifest, err := r.Files.Manifest(r.ctx, env)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, sls := range manifest.States() {
		paths = append(paths, sls.Path)
	}
	return paths, nil
}

func (r *reading) Render(file top.File) (any, error) {
	text, err := r.Files.Read(r.ctx, file.Saltenv, file.Path, saltyaml.MaxSize)
	// Salt also looks in environments that are not served. Only one that the caller named must exist.
	if errors.Is(err, api.NotFound) || errors.Is(err, api.UnknownEnvironment) && r.settings.Saltenv == "" {
		return value.NewMap(), nil
	} else if err != nil {
		return nil, err
	}
	data, err := top.Parse(file, text, r.settings.Opts)
	needsMinion := errors.Is(err, top.ErrNeedsMinion)
	r.read = append(r.read, api.TopFile{Saltenv: file.Saltenv, Path: file.Path, NeedsMinion: needsMinion})
	if needsMinion {
		return r.template(file, text)
	}
	r.unparsable = err != nil
	return data, err
}

// renderOn has a minion render a file. Where Salt allows, the minion runs only the Jinja:
// the aliases of the YAML matter, and would not survive the way back as data.
func (r *reading) renderOn(minion string, file top.File, text []byte) (any, error) {
	renderers := top.Renderers(text, r.settings.Opts)
	onlyJinja := slices.Equal(renderers, []string{"jinja", "yaml"}) && !bytes.HasPrefix(text, []byte("#!"))
	if onlyJinja {
		renderers = renderers[:1]
	}
	answer, err := r.Reader.ReadMinion(r.ctx, minion, link.Call{Fun: "slsutil.renderer", Kwarg: value.NewMap(
		"string", normalize.PrivateRendering, "default_renderer", "jinja", normalize.PrivateMark, true,
		"file", "salt://"+file.Path, "saltenv", file.Saltenv, "pipe", strings.Join(renderers, "|"))})
	if err != nil {
		return nil, renderFailure(err, minion, file)
	}
	if normalize.Trimmed(answer) {
		return nil, api.TooLarge.Errorf("%s renders to more than Salt's max_event_size", file)
	}
	rendered, err := value.ParsePythonJSON([]byte(strings.TrimPrefix(value.Str(answer), normalize.PrivatePrefix)))
	if err != nil {
		return nil, api.MasterError.Errorf("the minion %s did not render %s as it was asked to", minion, file)
	}
	if yaml, ok := rendered.(string); ok && onlyJinja {
		return top.ParseYAML(file, []byte(yaml))
	}
	return rendered, nil
}

func renderFailure(err error, minion string, file top.File) error {
	_, cause, inTemplate := strings.Cut(err.Error(), "SaltRenderError")
	switch {
	case errors.Is(err, api.MasterError) && inTemplate:
		return &top.Error{Failure: top.Unrenderable, File: file, Message: strings.TrimLeft(cause, ": ")}
	case errors.Is(err, api.Unavailable):
		return api.Unavailable.Errorf("%s is a template, and the minion %s did not answer when asked to render it",
			file, minion)
	}
	return err
}
