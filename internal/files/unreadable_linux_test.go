package files_test

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/filestest"
)

// obeyModes makes the modes of files count for this test even if it runs as root. Its thread ends with it.
func obeyModes(t testing.TB) {
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	check(t, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
}

func TestWhatCannotBeReadIsListedAndNotServed(t *testing.T) {
	f := newFixture(t, "file_roots: {base: [$T/r, $T/r2]}", filestest.Tree{
		"r/device": {Link: os.DevNull}, "r/good": {Text: "good"}, "r/locked": {Text: "first"},
		"r2/locked": {Text: "second"}, "r/shut": {Dir: true},
	})
	check(t, errors.Join(os.Chmod(f.path("r/locked"), 0), os.Chmod(f.path("r/shut"), 0)))
	obeyModes(t)
	page := f.list("base")
	var got []string
	for _, item := range page.Items {
		got = append(got, fmt.Sprint(item.Path, " ", item.ETag != nil, " ", item.Served == nil))
	}
	want := []string{"device false false", "good true true", "locked false false", "shut true true"}
	if !slices.Equal(got, want) || len(page.Warnings) != 2 {
		t.Errorf("got %q with the warnings %q, want %q with two", got, page.Warnings, want)
	}
	if content, err := f.Server.Read(t.Context(), "base", "locked", 100); !errors.Is(err, api.NotFound) {
		t.Errorf("the unreadable file gave %q, %v", content, err)
	}
}
