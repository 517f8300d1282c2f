// Package index keeps the job history in SQL, and finds a page of it in a time that does not grow with the history.
//
// A job has a shape: the combination of its kind, function, user, owner and status. There are few shapes, however many jobs
// there are. It also has terms, as a document has in a search engine: its minions, metadata entries and parent.
// Jobs and terms are indexed by shape and then by time. A query picks the shapes that pass its filter and merges the
// newest jobs of each, so it steps over no job that it does not want. The exception is a filter on several terms,
// which walks the jobs of the rarest term and looks up the others for each.
//
// Deleting has two phases, so that large jobs hold up no other writer: Delete hides a job, and Sweep frees its room.
//
// The bodies of jobs and returns are opaque here. The package depends only on api and store.
package index

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
)

//go:embed migrations
var migrations embed.FS

// Index is the job history's tables.
type Index struct {
	db *store.DB
	// epoch numbers a writer, and is 0 in the index that Open gives.
	epoch int64
	known *knownJIDs
}

// Open migrates the tables, and gives the index to a reader.
func Open(ctx context.Context, db *store.DB) (*Index, error) {
	return &Index{db: db.Lane("jobs")}, Migrate(ctx, db)
}

// Migrate brings the tables up to date.
func Migrate(ctx context.Context, db *store.DB) error { return db.Migrate(ctx, "jobs", migrations) }

// Row is a stored job.
type Row struct {
	// Seq is the job's key and its order in the history: its start in nanoseconds since 1970, raised until it is unique.
	Seq int64
	JID string
	// Cached says that the master's job cache has listed the job.
	Cached bool
	// Partial says that the job cache may know more about the job.
	Partial bool
	Body    []byte
}

// Started is when the job started.
func (r Row) Started() time.Time { return time.Unix(0, r.Seq).UTC() }

// Shape is the combination of a job's attributes that have few values. Many jobs share one.
type Shape struct {
	Kind api.JobKind
	// User is the name that the master records, and Owner the principal for whom saltgate sent the job.
	Fun, User, Owner string
	Status           api.JobStatus
	Hidden           bool
}

func (s Shape) id() int64 {
	return hash(string(s.Kind), s.Fun, s.User, s.Owner, string(s.Status), strconv.FormatBool(s.Hidden))
}

// Return is one minion's part in a job, whether or not it has answered.
type Return struct {
	Minion string
	Status api.ReturnStatus
	// Predicted says that the master expected the minion to answer.
	Predicted bool
	Truncated bool
	Answered  bool
	// Unconfirmed says that only the event bus showed the answer.
	Unconfirmed bool
	// Body is nil until the minion answers, and where a method says that it leaves bodies out.
	Body []byte
	// Size is that of the body, even if it is left out. Only reading sets it.
	Size   int
	Digest Digest
}

// maxID bounds a minion's id. It is well above the 255 bytes of a key's file name, and even when escaped it is
// within PostgreSQL's limit on an index entry.
const maxID = 800

// clip shortens an id that no real minion has, and keeps it apart from others.
func clip(id string) string {
	if len(id) <= maxID {
		return id
	}
	return strings.ToValidUTF8(id[:maxID-32], "") + "…" + strconv.FormatInt(hash(id), 16)
}

func hash(parts ...string) int64 {
	text := make([]byte, 0, 128)
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(text)
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// latest is the last time that a Seq can stand for, with room to raise it.
var latest = time.Unix(0, math.MaxInt64/10*9)

// seqAt gives the first Seq at or after a time. No Seq is 0.
func seqAt(t time.Time) int64 {
	switch {
	case t.Unix() <= 0:
		return 1
	case t.After(latest):
		return latest.UnixNano()
	}
	return t.UnixNano()
}

func hourOf(seq int64) int64 { return seq / int64(time.Hour) }
