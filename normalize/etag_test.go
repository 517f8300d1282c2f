package normalize_test

import (
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize"
)

// The expected value was computed with Python's hashlib from the format in docs/files.md.
func TestDirETagFollowsTheDocumentedBytes(t *testing.T) {
	hello, size, err := normalize.FileETag(strings.NewReader("hello\n"))
	if err != nil || size != 6 {
		t.Fatalf("FileETag gave size %d, error %v", size, err)
	}
	got := normalize.DirETag([]normalize.Child{
		{Name: "é", ETag: hello},
		{Name: "x", ETag: hello},
		{Name: "x", Dir: true, ETag: normalize.DirETag(nil)},
		{Name: "gone"},
	})
	if want := "6a947181c885a98dcfef8abe35080b0e3b5ccf523607cc4788654c258d4e4b0f"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
