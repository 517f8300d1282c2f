package integration_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/openapi/client"
)

func fileETag(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// putFiles writes into a folder of the base environment, and waits until the gateway lists the result.
func putFiles(t *testing.T, l *lab.Lab, c *lab.Client, folder string, tree filestest.Tree) {
	t.Helper()
	lab.Check(t, tree.Write(l.Path("srv/salt/"+folder)))
	lab.Eventually(t, "the listing of "+folder, func() bool {
		for name, node := range tree {
			reply, err := c.ListFilesWithResponse(t.Context(), &client.ListFilesParams{Path: new(folder + "/" + name)})
			lab.Check(t, err)
			listed := reply.JSON200 != nil
			if listed != (node != nil) || listed && node.Text != "" && *reply.JSON200.Etag != fileETag(node.Text) {
				return false
			}
		}
		return true
	})
}

func listFiles(t *testing.T, c *lab.Client, params client.ListFilesParams) *client.FileList {
	t.Helper()
	reply, err := c.ListFilesWithResponse(t.Context(), &params)
	lab.Check(t, err)
	if reply.JSON200 == nil {
		t.Fatalf("listing files: %s: %s", reply.Status(), reply.Body)
	}
	return reply.JSON200
}

func filePaths(items []client.File) (paths []string) {
	for _, item := range items {
		paths = append(paths, item.Path)
	}
	return paths
}

func TestFileListings(t *testing.T) {
	l := lab.Shared(t)
	c := l.Login(t, "admin")
	putFiles(t, l, c, "listings", filestest.Tree{
		"web/init.sls":   {Text: "hello\n"},
		"web/a b+c%.txt": {Text: "odd"},
		"web.sls":        {Text: "web"},
		"empty":          {Dir: true},
		"gone":           {Link: "nowhere"},
	})
	whole := listFiles(t, c, client.ListFilesParams{Path: new("listings"), Recursive: new(true)})
	want := []string{
		"listings/empty", "listings/gone", "listings/web",
		"listings/web.sls", "listings/web/a b+c%.txt", "listings/web/init.sls",
	}
	if got := filePaths(whole.Items); !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}

	t.Run("entries", func(t *testing.T) {
		info, err := os.Stat(l.Path("srv/salt/listings/web/init.sls"))
		lab.Check(t, err)
		file := client.File{
			Path: want[5], Type: "file", Size: new(int64(6)), Time: new(info.ModTime().Truncate(time.Second)),
			Etag: new(fileETag("hello\n")), Backend: new("roots"),
		}
		dangling := client.File{Path: want[1], Type: "file", Backend: new("roots"), Served: new(false)}
		if diff := cmp.Diff([]client.File{file, dangling}, []client.File{whole.Items[5], whole.Items[1]}); diff != "" {
			t.Error(diff)
		}
		web := whole.Items[2]
		webETag := fileETag("f " + fileETag("odd") + " a b+c%.txt\x00f " + fileETag("hello\n") + " init.sls\x00")
		if web.Type != "directory" || *web.Size != 2 || *web.Etag != webETag {
			t.Errorf("the directory is %s of size %d with the ETag %s", web.Type, *web.Size, *web.Etag)
		}
		got := filePaths(listFiles(t, c, client.ListFilesParams{Path: new("listings/")}).Items)
		if !slices.Equal(got, want[:4]) {
			t.Errorf("the children are %q", got)
		}
	})

	t.Run("pages", func(t *testing.T) {
		params := client.ListFilesParams{Path: new("listings"), Recursive: new(true), Limit: new(4)}
		first := listFiles(t, c, params)
		params.Cursor = first.NextCursor
		second := listFiles(t, c, params)
		got := filePaths(append(first.Items, second.Items...))
		if !slices.Equal(got, want) || second.NextCursor != nil {
			t.Errorf("got %q", got)
		}
	})

	t.Run("environments and states", func(t *testing.T) {
		envs, err := c.ListEnvironmentsWithResponse(t.Context(), nil)
		lab.Check(t, err)
		diff := cmp.Diff([]client.Environment{{Saltenv: "base", Backends: []string{"roots"}}}, envs.JSON200.Items)
		if diff != "" {
			t.Error(diff)
		}
		var states []client.SLS
		for params := (client.ListSLSParams{Limit: new(1), Cursor: new("")}); params.Cursor != nil; {
			reply, err := c.ListSLSWithResponse(t.Context(), &params)
			lab.Check(t, err)
			states, params.Cursor = append(states, reply.JSON200.Items...), reply.JSON200.NextCursor
		}
		if !slices.Contains(states, client.SLS{Name: "listings.web", Path: "listings/web.sls"}) {
			t.Errorf("got %q", states)
		}
	})

	t.Run("conditions", func(t *testing.T) {
		const path = "/api/v1/files?path=listings&recursive=true"
		etag := c.Do(http.MethodHead, path, "").Header.Get("ETag")
		statuses := func() [2]int {
			return [2]int{
				c.Do(http.MethodGet, path, "", "If-None-Match: "+etag).Status,
				c.Do(http.MethodGet, path, "", "If-Match: "+etag).Status,
			}
		}
		if got := statuses(); got != [2]int{304, 200} || etag != `W/"`+*whole.Etag+`"` {
			t.Errorf("the ETag %s gives %d while nothing has changed", etag, got)
		}
		putFiles(t, l, c, "listings", filestest.Texts("web/init.sls", "jello\n"))
		if got := statuses(); got != [2]int{200, 412} {
			t.Errorf("the ETag gives %d after a change", got)
		}
	})
}

func TestFileContent(t *testing.T) {
	l := lab.Shared(t)
	c := l.Login(t, "admin")
	page, large := "<html><script>alert(1)</script>", strings.Repeat("0123456789", 300_000)
	putFiles(t, l, c, "content", filestest.Texts("page.html", page, "large", large, "what?&é\n", "odd", "empty", ""))
	etag := `"` + fileETag(large) + `"`
	for _, test := range []struct {
		path, header string
		status       int
		body         string
	}{
		{"page.html", "", 200, page},
		{"what?&é\n", "", 200, "odd"},
		{"empty", "", 200, ""},
		{"large", "Accept-Encoding: identity", 200, large},
		{"large", "Accept-Encoding: gzip;q=0", 200, large},
		{"large", "If-None-Match: " + etag, 304, ""},
		{"large", `If-None-Match: "other", W/` + etag, 304, ""},
		{"large", "If-None-Match: " + fileETag(large), 304, ""},
		{"large", `If-None-Match: "other"`, 200, large},
		{"large", "If-Match: " + etag, 200, large},
		{"large", "If-Modified-Since: Fri, 01 Jan 2100 00:00:00 GMT", 200, large},
		{"large", "Range: bytes=2000003-2000005", 206, "345"},
		{"large", "Range: bytes=-2", 206, "89"},
		{"large", "Range: bytes=0-1|If-Range: " + etag, 206, "01"},
		{"large", `Range: bytes=0-1|If-Range: "other"`, 200, large},
	} {
		headers := strings.FieldsFunc(test.header, func(r rune) bool { return r == '|' })
		got := c.Do(http.MethodGet, "/api/v1/files/content?path="+url.QueryEscape("content/"+test.path), "", headers...)
		if got.Status != test.status || string(got.Body) != test.body ||
			got.Status == 200 && got.Header.Get("ETag") != `"`+fileETag(test.body)+`"` {
			t.Errorf("%q with %q gave %d, the ETag %s and %.40q",
				test.path, test.header, got.Status, got.Header.Get("ETag"), got.Body)
		}
	}

	t.Run("is no page", func(t *testing.T) {
		header := c.Do(http.MethodGet, "/api/v1/files/content?path=content/page.html", "").Header
		if header.Get("Content-Type") != "application/octet-stream" ||
			header.Get("X-Content-Type-Options") != "nosniff" ||
			header.Get("Content-Disposition") != "attachment; filename=page.html" ||
			!strings.Contains(header.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("got %v", header)
		}
	})

	t.Run("HEAD and compression", func(t *testing.T) {
		const path = "/api/v1/files/content?path=content/large"
		head := c.Do(http.MethodHead, path, "").Header
		if head.Get("ETag") != etag || head.Get("Content-Length") != "3000000" {
			t.Errorf("HEAD gave %v", head)
		}
		got := c.Do(http.MethodGet, path, "", "Accept-Encoding: br, gzip")
		unpacked, err := gzip.NewReader(bytes.NewReader(got.Body))
		lab.Check(t, err)
		content, err := io.ReadAll(unpacked)
		if err != nil || string(content) != large || got.Header.Get("ETag") != etag {
			t.Errorf("got %d bytes, the ETag %s and the error %v", len(content), got.Header.Get("ETag"), err)
		}
	})
}

func TestFileRequestsThatAreRefused(t *testing.T) {
	l := lab.Shared(t)
	clients := map[string]*lab.Client{"": l.Anonymous(t), "admin": l.Login(t, "admin"), "viewer": l.Login(t, "viewer")}
	putFiles(t, l, clients["admin"], "refused", filestest.Tree{"f": {Text: "text"}, "pipe": {Fifo: true}})
	for _, test := range []struct {
		user, path, header string
		want               api.Code
	}{
		{"", "/files", "", api.Unauthenticated},
		{"", "/files/content?path=refused/f", "", api.Unauthenticated},
		{"viewer", "/environments", "", api.Forbidden},
		{"viewer", "/files", "", api.Forbidden},
		{"viewer", "/files/sls", "", api.Forbidden},
		{"viewer", "/files/content?path=refused/f", "If-None-Match: *", api.Forbidden},
		{"admin", "/files?saltenv=nope", "", api.UnknownEnvironment},
		{"admin", "/files/sls?saltenv=nope", "", api.UnknownEnvironment},
		{"admin", "/files/content?saltenv=nope&path=refused/f", "", api.UnknownEnvironment},
		{"admin", "/files?path=refused/none", "", api.NotFound},
		{"admin", "/files?path=..", "", api.InvalidPath},
		{"admin", "/files?recursive=deep", "", api.InvalidRequest},
		{"admin", "/files?limit=0", "", api.InvalidRequest},
		{"admin", "/files?cursor=x", "", api.InvalidRequest},
		{"admin", "/files?env=base", "", api.InvalidRequest},
		{"admin", "/files/content", "", api.InvalidRequest},
		{"admin", "/files/content?path=refused", "", api.NotFound},
		{"admin", "/files/content?path=refused/pipe", "", api.NotFound},
		{"admin", "/files/content?path=%2e%2e%2f%2e%2e%2fusers", "", api.InvalidPath},
		{"admin", "/files/content?path=" + l.Path("users"), "", api.InvalidPath},
		{"admin", "/files/content?path=refused/f", `If-Match: "other"`, api.PreconditionFailed},
		{"admin", "/files/content?path=refused/f", `If-Match: W/"` + fileETag("text") + `"`, api.PreconditionFailed},
		{"admin", "/files/content?path=refused/f", "Range: bytes=4-", api.RangeNotSatisfiable},
	} {
		headers := slices.DeleteFunc([]string{test.header}, func(h string) bool { return h == "" })
		got := clients[test.user].Do(http.MethodGet, "/api/v1"+test.path, "", headers...)
		var problem api.Problem
		err := json.Unmarshal(got.Body, &problem)
		if err != nil || problem.Code != test.want || got.Status != test.want.Status() {
			t.Errorf("%s as %q gave %d %s, want %s", test.path, test.user, got.Status, got.Body, test.want)
		}
	}
}

// callFiles sends one call in the salt-api dialect, and reads its return.
func callFiles(t *testing.T, c *lab.Client, low string, into any) {
	t.Helper()
	got := c.Do(http.MethodPost, "/", low, "X-Auth-Token: "+c.Token)
	err := json.Unmarshal(got.Body, &struct{ Return *[1]any }{&[1]any{into}})
	if err != nil || got.Status != http.StatusOK {
		t.Fatalf("%s gave %d %.500s", low, got.Status, got.Body)
	}
}

func TestDetailInTheSaltAPIDialect(t *testing.T) {
	type detail struct {
		Time, Size int64
		ETag, Type string
	}
	l := lab.Shared(t)
	c := l.Login(t, "admin")
	putFiles(t, l, c, "detail", filestest.Texts("f", "text"))
	listed := listFiles(t, c, client.ListFilesParams{Path: new("detail")})
	modified := listed.Items[0].Time.Unix()
	want := map[string]detail{
		"detail":   {modified, 1, *listed.Etag, "d"},
		"detail/f": {modified, 4, fileETag("text"), "f"},
	}

	var byMinion map[string]map[string]detail
	const listMaster = `{"client": "local", "tgt": "web1", "fun": "cp.list_master", ` +
		`"arg": ["prefix=detail", "detail=True"]}`
	callFiles(t, c, listMaster, &byMinion)
	if diff := cmp.Diff(map[string]map[string]detail{"web1": want}, byMinion); diff != "" {
		t.Error(diff)
	}
	var all map[string]detail
	callFiles(t, c, `{"client": "runner", "fun": "fileserver.file_list", "detail": true}`, &all)
	if all["detail/f"] != want["detail/f"] {
		t.Errorf("the runner gave %+v", all["detail/f"])
	}
	var names []string
	callFiles(t, c, `{"client": "runner", "fun": "fileserver.file_list", "detail": "False"}`, &names)
	if !slices.Contains(names, "detail/f") {
		t.Errorf("without detail, the runner gave %q", names)
	}

	webops := l.Login(t, "webops")
	for _, low := range []string{
		`{"client": "local", "tgt": "web1", "fun": "cp.list_master", "kwarg": {"detail": true}}`,
		`{"client": "runner", "fun": "fileserver.file_list", "detail": true}`,
		`{"client": "runner", "fun": "fileserver.dir_list"}`,
	} {
		got := webops.Do(http.MethodPost, "/", low, "X-Auth-Token: "+webops.Token)
		if bytes.Contains(got.Body, []byte("detail/f")) || bytes.Contains(got.Body, []byte(`"detail"`)) {
			t.Errorf("%s gave a caller without the right %s", low, got.Body)
		}
	}
}
