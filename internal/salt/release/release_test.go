package release

import (
	"strings"
	"testing"
)

func parse(t *testing.T, version string) Release {
	t.Helper()
	r, err := Parse(version)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestParse(t *testing.T) {
	for version, want := range map[string]string{
		"3008.7": "3008.7", "3006.30+12.gabc123": "3006.30", "3008.0rc1": "3008.0", "3005": "3005.0", "v3007.1": "3007.1",
	} {
		if got := parse(t, version).String(); got != want {
			t.Errorf("%s is read as %s, want %s", version, got, want)
		}
	}
	for _, bad := range []string{"", "None", "'test.version' is not available.", "0.17.5"} {
		if r, err := Parse(bad); err == nil {
			t.Errorf("%q is read as %s", bad, r)
		}
	}
}

func TestDescribeNamesWhatIsNotSupported(t *testing.T) {
	for version, want := range map[string]string{
		"3006.9":  "Salt 3006.9",
		"3008.7":  "Salt 3008.7",
		"3005.5":  "Salt 3005.5, which is older than 3006",
		"3007.18": "Salt 3007.18, which is newer than 3007.17",
		"3009.0":  "Salt 3009.0, which is newer than 3008.7",
	} {
		got, _, _ := strings.Cut(parse(t, version).Describe(), ", the ")
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAChangeBeginsAtItsOwnNumberInEachSeries(t *testing.T) {
	for version, want := range map[string]bool{
		"3005.5": false, "3006.25": false, "3006.26": true, "3007.14": false, "3007.15": true,
		"3008.1": false, "3008.2": true, "3009.0": true,
	} {
		if got := parse(t, version).WantsEventLength(); got != want {
			t.Errorf("%s wants a length: %t", version, got)
		}
	}
	if parse(t, "3007.17").KeepsTokensInCache() || !(Release{}).KeepsTokensInCache() {
		t.Error("a change of 3008 alone must hold for an unknown release, and not for 3007")
	}
}
