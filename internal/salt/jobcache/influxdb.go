package jobcache

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// influxCache reads the influxdb returner's measurements in InfluxDB 1.
// The returner itself can write them and not read them.
type influxCache struct {
	name, address, db, user, password string
	client                            *http.Client
}

func openInfluxDB(m *config.Master, cache normalize.Cache) (Reader, error) {
	s := settings{master: m, prefix: "influxdb", defaults: map[string]string{"host": "localhost", "port": "8086"}}
	c := &influxCache{
		name: cache.Name, address: s.address(), db: s.get("db"), user: s.get("user"), password: s.get("password"),
		client: &http.Client{Transport: &http.Transport{}},
	}
	return rowReader{c, cache}, s.err
}

func (c *influxCache) Close() error {
	c.client.CloseIdleConnections()
	return nil
}

func (c *influxCache) List(ctx context.Context) (Listing, error) {
	var names []string
	// The tags alone would also name the jobs that have expired.
	queries := []string{`SELECT count("load") FROM jids GROUP BY jid`, `SELECT count(full_ret) FROM returns GROUP BY jid`}
	for _, query := range queries {
		err := c.query(ctx, query, func(jid string, _ []string) error {
			names = append(names, jid)
			return nil
		})
		if err != nil {
			return Listing{}, err
		}
	}
	return newListing(names), nil
}

func (c *influxCache) rows(ctx context.Context, jids []string, each func(row) error) error {
	// A valid jid needs no quoting.
	valid := slices.DeleteFunc(slices.Clone(jids), func(jid string) bool { return !normalize.ValidJID(jid) })
	for chunk := range slices.Chunk(valid, jidsPerQuery/5) {
		where := " WHERE jid = '" + strings.Join(chunk, "' OR jid = '") + "' GROUP BY jid"
		err := c.query(ctx, `SELECT "load" FROM jids`+where, func(jid string, columns []string) error {
			return each(row{jid: jid, isLoad: true, content: decodeJSON([]byte(columns[0])), size: len(columns[0])})
		})
		if err != nil {
			return err
		}
		err = c.query(ctx, `SELECT id, full_ret, "return" FROM returns`+where, func(jid string, columns []string) error {
			return each(row{
				jid: jid, minion: columns[0], content: joinReturn(columns[1], columns[2]),
				size: len(columns[1]) + len(columns[2]),
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// joinReturn puts back the value, which this returner stores apart from the rest.
func joinReturn(rest, text string) any {
	ret, ok := decodeJSON([]byte(rest)).(*value.Map)
	v, err := value.ParsePythonJSON([]byte(text))
	if !ok || err != nil {
		return normalize.Unreadable{}
	}
	ret.Set("return", v)
	return ret
}

// influxAnswer is one chunk of the answer to a query.
type influxAnswer struct {
	Error   string
	Results []struct {
		Error string
		// Partial says that another chunk follows.
		Partial bool
		Series  []struct {
			Tags   struct{ JID string }
			Values [][]any
		}
	}
}

// query calls each for every row of a query that groups by jid. The row lacks its first column, the time.
func (c *influxCache) query(ctx context.Context, query string, each func(jid string, columns []string) error) error {
	ctx, resetIdle, cancel := withIdleTimeout(ctx)
	defer cancel()
	// An answer in chunks is not cut at the server's max-row-limit. A chunk is held whole, and a row may be a highstate.
	form := url.Values{"db": {c.db}, "q": {query}, "chunked": {"true"}, "chunk_size": {"16"}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.address+"/query?"+form.Encode(), nil)
	if err != nil {
		return readError(ctx, c.name, err)
	}
	request.SetBasicAuth(c.user, c.password)
	response, err := c.client.Do(request)
	if err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			err = cause // Leave out the URL, which holds the whole query.
		}
		return readError(ctx, c.name, err)
	}
	defer response.Body.Close()
	chunks := json.NewDecoder(response.Body)
	for more := true; more; {
		var answer influxAnswer
		if err := chunks.Decode(&answer); err != nil || len(answer.Results) != 1 {
			reason := cmp.Or(answer.Error, "no result")
			return readError(ctx, c.name, fmt.Errorf("it answered %s: %s", response.Status, reason))
		}
		if failure := answer.Results[0].Error; failure != "" {
			return readError(ctx, c.name, errors.New(failure))
		}
		if err := answer.rows(each); err != nil {
			return err
		}
		resetIdle()
		more = answer.Results[0].Partial
	}
	return nil
}

func (a influxAnswer) rows(each func(jid string, columns []string) error) error {
	for _, series := range a.Results[0].Series {
		for _, columns := range series.Values {
			var texts [4]string
			for i, column := range columns[:min(len(columns), len(texts))] {
				texts[i], _ = column.(string)
			}
			if err := each(series.Tags.JID, texts[1:]); err != nil {
				return err
			}
		}
	}
	return nil
}
