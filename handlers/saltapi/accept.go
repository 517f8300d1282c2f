package saltapi

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	jsonType = "application/json"
	yamlType = "application/x-yaml"
)

type mediaRange struct {
	name    string
	quality float64
}

// accepted lists the ranges of an Accept header, best first. Among equals
// CherryPy prefers the name that sorts last, not the one that is written first.
func accepted(header string) []mediaRange {
	var ranges []mediaRange
	for element := range strings.SplitSeq(header, ",") {
		name, parameters, _ := strings.Cut(element, ";")
		r := mediaRange{strings.TrimSpace(name), 1}
		for parameter := range strings.SplitSeq(parameters, ";") {
			if q, ok := strings.CutPrefix(strings.TrimSpace(parameter), "q="); ok {
				r.quality, _ = strconv.ParseFloat(q, 64) // What is no number counts as 0.
			}
		}
		if r.quality > 0 {
			ranges = append(ranges, r)
		}
	}
	slices.SortFunc(ranges, func(a, b mediaRange) int {
		return cmp.Or(cmp.Compare(b.quality, a.quality), cmp.Compare(b.name, a.name))
	})
	return ranges
}

// negotiate picks the format of an answer.
func negotiate(header string) (string, error) {
	if header == "" || header == jsonType || header == "*/*" {
		return jsonType, nil
	}
	for _, r := range accepted(header) {
		switch r.name {
		case jsonType, "application/*", "*/*":
			return jsonType, nil
		case yamlType:
			return yamlType, nil
		}
	}
	return "", refusal(http.StatusNotAcceptable, "Your client sent this Accept header: "+header+
		". But this resource only emits these media types: "+jsonType+", "+yamlType+".")
}

// wantsPage tells a browser that opens an address from a program that calls it.
func wantsPage(header string) bool {
	return slices.ContainsFunc(accepted(header), func(r mediaRange) bool { return r.name == "text/html" })
}
