package files

import (
	"encoding/base64"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/platform/wildcard"
)

// lastTime is the end of the year 9999. A file can be stamped later, and RFC 3339 cannot say so.
const lastTime = 253402300799

// Query asks for a page of a listing.
type Query struct {
	Env, Path string
	Recursive bool
	// Search, if not empty, keeps the files whose path holds this wildcard pattern.
	Search string
	Cursor string
	Limit  int
}

// Listing is the answer to a Query. Making it costs little; Page does the work.
type Listing struct {
	// ETag is that of the directory or file, or empty if it is not known.
	ETag string
	// Version, with the query, decides the page: while it is the same pointer, so is the page.
	Version *Manifest

	query   Query
	after   *tree.Entry
	entries func() []*tree.Entry
}

func (m *Manifest) list(query Query) (*Listing, error) {
	l := &Listing{Version: m, query: query}
	if query.Cursor != "" {
		key, err := base64.RawURLEncoding.DecodeString(query.Cursor)
		if err != nil || len(key) < 2 || key[0] != 'd' && key[0] != 'f' {
			return nil, api.InvalidRequest.Errorf("the cursor is not one that a file listing gave")
		}
		l.after = &tree.Entry{Dir: key[0] == 'd', Path: string(key[1:])}
	}
	if dir := m.Root.Directory(query.Path); dir != nil {
		l.ETag = dir.ETag
		l.entries = func() []*tree.Entry { return dir.Entries(query.Recursive) }
	} else if file := m.Root.File(query.Path); file != nil {
		l.ETag = file.ETag
		l.entries = func() []*tree.Entry { return []*tree.Entry{file} }
	} else {
		return nil, api.NotFound.Errorf("the environment %.80q lists nothing at %.200q", query.Env, query.Path)
	}
	return l, nil
}

// Page gives the entries. A cursor holds the last path of its page, so it stays good while files come and go.
func (l *Listing) Page() api.FileList {
	page := api.FileList{
		Saltenv: l.query.Env, Path: l.query.Path, ETag: ifKnown(&l.ETag),
		Warnings: append([]string{}, l.Version.Root.Warnings...), Unread: l.Version.Root.Unread,
	}
	entries := l.entries()
	if l.after != nil {
		start, found := slices.BinarySearchFunc(entries, l.after, tree.Compare)
		if found {
			start++
		}
		entries = entries[start:]
	}
	if l.query.Search != "" {
		fits := wildcard.Part(l.query.Search)
		entries = slices.DeleteFunc(slices.Clone(entries), func(entry *tree.Entry) bool {
			return entry.Dir ||
				!fits(entry.Path)
		})
	}
	if len(entries) > l.query.Limit {
		entries = entries[:l.query.Limit]
		last := entries[len(entries)-1]
		page.NextCursor = new(base64.RawURLEncoding.EncodeToString([]byte(last.TypeLetter() + last.Path)))
	}
	page.Items = make([]api.File, len(entries))
	for i, entry := range entries {
		page.Items[i] = describe(entry)
	}
	return page
}

func describe(entry *tree.Entry) api.File {
	file := api.File{Path: entry.Path, Type: api.TypeFile, ETag: ifKnown(&entry.ETag), Backend: ifKnown(&entry.Backend)}
	if entry.Dir {
		file.Type = api.TypeDirectory
	}
	if entry.State == tree.NotServed || entry.State == tree.Unreadable {
		file.Served = new(false)
	}
	if entry.State == tree.Served {
		file.Size = &entry.Size
		if entry.Time != 0 && entry.Time <= lastTime {
			file.Time = new(time.Unix(entry.Time, 0).UTC())
		}
	}
	return file
}

func ifKnown(text *string) *string {
	if *text == "" {
		return nil
	}
	return text
}
