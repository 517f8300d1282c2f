package jobcachetest

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql" // registers the driver
	_ "github.com/jackc/pgx/v5/stdlib" // registers the driver
	"github.com/redis/go-redis/v9"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/normalize/value"
)

// Site is a set-up's stores, running until the test ends.
type Site struct {
	// Server is nil for a set-up that has only files.
	Server *servertest.Store
	// Redis, SQL and Mongo are an administrator's connections. At most one is set.
	Redis *redis.Client
	SQL   *sql.DB
	Mongo *mongo.Database

	recording *Recording
}

// Start runs the recording's store, empty but for its tables. The SQL user of its settings may only read,
// until AllowWrites.
func (r *Recording) Start(t testing.TB) *Site {
	t.Helper()
	s := &Site{recording: r}
	switch {
	case r.Stored.Has("redis"):
		s.Server = servertest.StartStore(t, "redis")
		s.Redis = redis.NewClient(&redis.Options{Addr: s.address()})
		t.Cleanup(func() { testkit.Check(t, s.Redis.Close()) })
	case r.Stored.Has("mongo"):
		s.Server = servertest.StartStore(t, "mongo")
		client, err := mongo.Connect(options.Client().SetHosts([]string{s.address()}))
		testkit.Check(t, err)
		s.Mongo = client.Database("salt")
	case r.Stored.Has("influxdb"):
		s.Server = servertest.StartStore(t, "influxdb")
		s.post(t, "/query?q=CREATE+DATABASE+salt", "")
	case r.Name == "mysql":
		s.Server = servertest.StartStore(t, "mysql")
		s.connect(t, "mysql", "root@tcp(%s)/", "CREATE DATABASE salt CHARACTER SET utf8",
			"CREATE USER salt IDENTIFIED BY 'salt'")
		s.connect(t, "mysql", "root@tcp(%s)/salt?sql_mode=ANSI_QUOTES",
			append(r.tables(), "GRANT SELECT ON salt.* TO salt")...)
	case r.Stored.Has("sql"):
		s.Server = servertest.StartStore(t, "postgres")
		s.connect(t, "pgx", "postgres://admin@%s/postgres", "CREATE DATABASE salt", "CREATE USER salt PASSWORD 'salt'")
		s.connect(t, "pgx", "postgres://admin@%s/salt", append(r.tables(), "GRANT SELECT ON jids, salt_returns TO salt")...)
	}
	return s
}

// AllowWrites lets a real master store its jobs.
func (s *Site) AllowWrites(t testing.TB) {
	t.Helper()
	for _, table := range s.recording.tableNames() {
		s.Exec(t, "GRANT ALL ON "+table+" TO salt")
	}
}

// Settings gives the recorded settings as YAML, with this store's port.
func (s *Site) Settings() string {
	var yaml strings.Builder
	for name, v := range s.recording.Settings.Named() {
		if strings.HasSuffix(name, ".port") {
			v = s.Server.Port
		}
		fmt.Fprintf(&yaml, "%s: %s\n", name, value.JSON(v))
	}
	return yaml.String()
}

// Fill puts the recorded content into the store, and into the folder "jobs" of cachedir.
func (s *Site) Fill(t testing.TB, cachedir string) {
	t.Helper()
	stored := s.recording.Stored
	for folder := range stored.Map("files").Map("dirs").Named() {
		for name, content := range stored.Map("files").Map("dirs").Map(folder).Named() {
			path := filepath.Join(cachedir, "jobs", folder, name)
			testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
			testkit.Check(t, os.WriteFile(path, decodeBase64(t, value.Str(content)), 0o600))
		}
	}
	for _, key := range Maps(stored.Map("redis").Get("keys")) {
		if key.Text("type") == "string" {
			testkit.Check(t, s.Redis.Set(t.Context(), key.Text("key"), key.Text("value"), 0).Err())
		}
		for field, text := range key.Map("value").Named() {
			testkit.Check(t, s.Redis.HSet(t.Context(), key.Text("key"), field, text).Err())
		}
	}
	for _, table := range s.recording.tableNames() {
		for _, row := range stored.Map("sql").Map(table).List("rows") {
			columns, _ := row.([]any)
			s.Insert(t, table, columns...)
		}
	}
	for _, measurement := range []string{"jids", "returns"} {
		for _, point := range Maps(stored.Map("influxdb").Get(measurement)) {
			s.WritePoint(t, measurement, point)
		}
	}
	for _, collection := range []string{"jobs", "saltReturns"} {
		for _, recorded := range stored.Map("mongo").List(collection) {
			var document bson.D
			testkit.Check(t, bson.UnmarshalExtJSON(value.JSON(recorded), false, &document))
			_, err := s.Mongo.Collection(collection).InsertOne(t.Context(), document)
			testkit.Check(t, err)
		}
	}
}

// WritePoint adds a point to InfluxDB, at the present time.
func (s *Site) WritePoint(t testing.TB, measurement string, point *value.Map) {
	t.Helper()
	line, fields := measurement, []string{}
	for name, v := range point.Named() {
		text := value.Str(v)
		switch name {
		case "time":
		case "jid", "id", "fun":
			line += "," + name + "=" + strings.NewReplacer(" ", `\ `, ",", `\,`).Replace(text)
		default:
			fields = append(fields, name+`="`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)+`"`)
		}
	}
	s.post(t, "/write?db=salt", line+" "+strings.Join(fields, ","))
}

func (s *Site) post(t testing.TB, path, body string) {
	t.Helper()
	response, err := http.Post("http://"+s.address()+path, "text/plain", strings.NewReader(body))
	testkit.Check(t, err)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s answered %s", path, response.Status)
	}
}

// Insert adds a row to an SQL table.
func (s *Site) Insert(t testing.TB, table string, columns ...any) {
	t.Helper()
	marks := make([]string, len(columns))
	for i := range marks {
		marks[i] = "?"
		if s.recording.Name != "mysql" {
			marks[i] = fmt.Sprint("$", i+1)
		}
	}
	s.Exec(t, "INSERT INTO "+table+" VALUES ("+strings.Join(marks, ",")+")", columns...)
}

// Exec runs an SQL statement as the administrator.
func (s *Site) Exec(t testing.TB, statement string, args ...any) {
	t.Helper()
	_, err := s.SQL.ExecContext(t.Context(), statement, args...)
	testkit.Check(t, err)
}

func (s *Site) address() string { return fmt.Sprint("127.0.0.1:", s.Server.Port) }

func (s *Site) connect(t testing.TB, driver, address string, statements ...string) {
	t.Helper()
	db, err := sql.Open(driver, fmt.Sprintf(address, s.address()))
	testkit.Check(t, err)
	t.Cleanup(func() { _ = db.Close() }) // the server may be gone
	s.SQL = db
	for _, statement := range statements {
		s.Exec(t, statement)
	}
}

func (r *Recording) tableNames() []string {
	if !r.Stored.Has("sql") {
		return nil
	}
	return []string{"jids", "salt_returns"}
}

// tables gives the statements that make the recorded tables.
func (r *Recording) tables() (statements []string) {
	for _, table := range r.tableNames() {
		var columns []string
		for _, column := range Maps(r.Stored.Map("sql").Map(table).Get("columns")) {
			definition := fmt.Sprintf("%q %s", column.Text("name"), column.Text("type"))
			if column.Has("unique") {
				definition += " UNIQUE"
			}
			columns = append(columns, definition)
		}
		statements = append(statements, "CREATE TABLE "+table+" ("+strings.Join(columns, ", ")+")")
	}
	return statements
}
