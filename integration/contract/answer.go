package contract

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// answer is what a server said. For a stream, body is all that was read of it.
type answer struct {
	status  int
	header  http.Header
	body    []byte
	opening string
	events  []any
}

var paragraph = regexp.MustCompile(`(?s)<p>(.*?)</p>`)

// ErrorText gives the first paragraph of an error page, which is what clients show. It is empty for any other body.
func ErrorText(body []byte) string {
	if found := paragraph.FindSubmatch(body); found != nil {
		return html.UnescapeString(string(found[1]))
	}
	return ""
}

// part reads the answer in the way that a key of an expectation names.
func (a *answer) part(name string) (any, error) {
	switch name {
	case "status":
		return int64(a.status), nil
	case "json":
		return value.ParseJSON(a.body)
	case "yaml":
		return saltyaml.Parse(a.body)
	case "text":
		return string(a.body), nil
	case "error":
		return ErrorText(a.body), nil
	case "tar":
		return untar(a.body)
	case "opening":
		return a.opening, nil
	}
	return nil, errors.New("no such part")
}

func untar(archive []byte) (*value.Map, error) {
	files, reader := value.NewMap(), tar.NewReader(bytes.NewReader(archive))
	for {
		file, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(reader)
		if err != nil {
			return nil, err
		}
		files.Set(file.Name, string(content))
	}
}

// pick follows a path such as json/return/0/jid.
func (a *answer) pick(path string) string {
	steps := strings.Split(path, "/")
	v, _ := a.part(steps[0]) // What cannot be read fails the case's own check.
	for _, step := range steps[1:] {
		list, _ := v.([]any)
		object, _ := v.(*value.Map)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			v = list[i]
		} else {
			v = object.Get(step)
		}
	}
	return value.Str(v)
}

func (a *answer) check(expect *value.Map) error {
	for name, want := range expect.Named() {
		if err := a.checkPart(name, want); err != nil {
			return fmt.Errorf("%s: %w (status %d, body %.200q)", name, err, a.status, a.body)
		}
	}
	return nil
}

func (a *answer) checkPart(name string, want any) error {
	switch name {
	case "headers":
		headers, _ := want.(*value.Map)
		return a.checkHeaders(headers)
	case "events":
		return Match(value.NewMap("<includes>", want), a.events)
	case "lacks":
		for _, text := range value.Strings(want) {
			if bytes.Contains(a.body, []byte(text)) {
				return fmt.Errorf("found %q", text)
			}
		}
		return nil
	}
	got, err := a.part(name)
	if err != nil {
		return err
	}
	return Match(want, got)
}

func (a *answer) checkHeaders(want *value.Map) error {
	got := value.NewMap()
	for name := range want.Named() {
		text := strings.Join(a.header.Values(name), ", ")
		if name == "Content-Type" {
			text, _, _ = strings.Cut(text, ";")
		}
		if text != "" {
			got.Set(name, text)
		}
	}
	return Match(want, got)
}
