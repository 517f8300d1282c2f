package fleet

import (
	"encoding/base64"
	"sort"
	"strings"

	"github.com/saltgate/saltgate/api"
)

// Page asks for a part of a list.
type Page struct {
	Limit int
	// Cursor is empty, or a list's next_cursor.
	Cursor string
}

const cursorMark = ">"

// after gives the position of the last item on the page before.
func (p Page) after() (string, error) {
	decoded, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	position, ok := strings.CutPrefix(string(decoded), cursorMark)
	if p.Cursor != "" && (err != nil || !ok) {
		return "", api.InvalidRequest.Errorf("the cursor is not a next_cursor of this list")
	}
	return position, nil
}

// pageOf gives the next items of a list of size entries, sorted by position. item gives an entry,
// or false for one that is filtered out.
func pageOf[T any](
	page Page, size int, position func(int) string, item func(int) (T, bool),
) (items []T, next *string, err error) {
	after, err := page.after()
	if err != nil {
		return nil, nil, err
	}
	start := 0
	if page.Cursor != "" {
		start = sort.Search(size, func(i int) bool { return position(i) > after })
	}
	items = []T{}
	last := 0
	for i := start; i < size; i++ {
		found, ok := item(i)
		if !ok {
			continue
		}
		if len(items) == page.Limit {
			return items, new(base64.RawURLEncoding.EncodeToString([]byte(cursorMark + position(last)))), nil
		}
		items = append(items, found)
		last = i
	}
	return items, nil, nil
}
