package v1

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/internal/files"
)

func TestEncodedListingsAreLetGoOf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache pageCache
		get := func() *encodedPage { return cache.get(files.Query{}, &files.Listing{}) }
		for range 2 {
			first := get()
			time.Sleep(maxCachedTime / 2)
			if get() != first {
				t.Error("an unchanged listing was encoded again")
			}
			time.Sleep(maxCachedTime)
			synctest.Wait()
			if cache.pages != nil {
				t.Error("an old listing is still held")
			}
		}
	})
}
