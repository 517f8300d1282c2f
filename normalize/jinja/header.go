package jinja

import (
	"encoding/json"
	"regexp"
	"strings"
)

// header is a first line, after any shebang of Salt's, in which a template sets Jinja's options for itself.
var header = regexp.MustCompile(`^(?:#![^/\r\n][^\r\n]*(?:\r\n|\r|\n))?#jinja2:([^\r\n]*)`)

// ChangesSyntax reports whether an option of Jinja's changes the marks by which tags are known.
func ChangesSyntax(option string) bool {
	option = strings.ToLower(option)
	return strings.HasSuffix(option, "_string") || strings.HasSuffix(option, "_prefix")
}

// HasOwnSyntax reports whether a template's #jinja2: line changes those marks, so that Parse cannot read it.
func HasOwnSyntax(text []byte) bool {
	found := header.FindSubmatch(text)
	var options map[string]any
	if found == nil || json.Unmarshal(found[1], &options) != nil {
		return false
	}
	for option := range options {
		if ChangesSyntax(option) {
			return true
		}
	}
	return false
}
