package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
)

// DefaultEnv is the environment of a request that names none.
const DefaultEnv = "base"

// checkEnv refuses a name that could lead out of the folder that __env__ puts it into. A slash is fine, as in a branch.
func checkEnv(env string) error {
	if !fs.ValidPath(env) || env == "." || len(env) > api.MaxPathBytes || strings.Contains(env, "\x00") {
		return api.InvalidRequest.Errorf("%.80q cannot be the name of an environment", env)
	}
	return nil
}

// cleanPath confines a path to the environment, and gives its shortest form: "" for the root.
func cleanPath(given string) (string, error) {
	switch {
	case len(given) > api.MaxPathBytes:
		return "", api.InvalidPath.Errorf("the path is longer than %d bytes", api.MaxPathBytes)
	case strings.Contains(given, "\x00"):
		return "", api.InvalidPath.Errorf("the path holds a NUL byte")
	case strings.HasPrefix(given, "/") && given != "/":
		return "", api.InvalidPath.Errorf("the path %.200q is absolute; give it from the environment's root, "+
			"as in web/init.sls", given)
	case slices.Contains(strings.Split(given, "/"), ".."):
		return "", api.InvalidPath.Errorf(`the path %.200q holds "..", which could lead outside the file roots`, given)
	}
	return strings.TrimPrefix(path.Clean("/"+given), "/"), nil
}

// readRequest takes a path as it stands, unless it is a salt:// URL as a state writes it. There, options follow a "?",
// unless the path begins with "|".
func readRequest(env, given string) (req tree.Request, err error) {
	req = tree.Request{Env: env}
	var options string
	if rest, isURL := strings.CutPrefix(given, "salt://"); isURL && strings.HasPrefix(rest, "|") {
		given = strings.TrimLeft(rest, "|")
	} else if isURL {
		given, options, _ = strings.Cut(rest, "?")
	}
	for option := range strings.SplitSeq(options, "&") {
		name, text, _ := strings.Cut(option, "=")
		switch name {
		case "saltenv":
			req.Env = text
		case "index":
			index, err := strconv.Atoi(text)
			if err != nil || index < 0 {
				return req, api.InvalidPath.Errorf("the option index must be the number of a file root, from 0, "+
					"not %.20q", text)
			}
			req.Root = &index
		}
	}
	req.Path, err = cleanPath(given)
	if err != nil {
		return req, err
	}
	return req, checkEnv(req.Env)
}

// Find gives the file that Salt would serve now for a path or a salt:// URL, whether it lists that file or not.
func (s *Server) Find(ctx context.Context, env, path string) (*tree.Source, error) {
	req, err := readRequest(env, path)
	if err != nil {
		return nil, err
	}
	if !tree.Requestable(req.Path) {
		return nil, api.NotFound.Errorf(`Salt serves no path that begins with "|" or holds "../", such as %.200q`, req.Path)
	}
	notFound := func() error {
		return api.NotFound.Errorf("the environment %.80q serves no file %.200q", req.Env, req.Path)
	}
	known := false
	for _, b := range s.current().backends {
		found, err := b.Find(ctx, req)
		if err == nil {
			return &tree.Source{Meta: found.Meta, Open: func(ctx context.Context) (*tree.Content, error) {
				content, err := found.Open(ctx)
				if errors.Is(err, tree.ErrNotServed) {
					err = notFound()
				}
				return content, err
			}}, nil
		}
		if errors.Is(err, tree.ErrNotServed) {
			known = true
		} else if !errors.Is(err, tree.ErrNoEnvironment) {
			return nil, err
		}
	}
	if !known {
		return nil, s.unknownEnvironment(ctx, req.Env)
	}
	return nil, notFound()
}

// Read gives the whole content of a file of at most limit bytes.
func (s *Server) Read(ctx context.Context, env, path string, limit int64) (data []byte, err error) {
	found, err := s.Find(ctx, env, path)
	if err != nil {
		return nil, err
	}
	content, err := found.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, content.Close()) }()
	if content.Size > limit {
		return nil, api.TooLarge.Errorf("%q has %d bytes, and the limit is %d", path, content.Size, limit)
	}
	return io.ReadAll(content)
}
