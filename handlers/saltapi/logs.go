package saltapi

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/saltgate/saltgate/internal/platform/requestinfo"
)

// logs are saltgate's own log and the two files that rest_cherrypy may name.
type logs struct {
	log           *slog.Logger
	access, error *os.File
}

func openLogs(s settings, log *slog.Logger) (*logs, error) {
	access, accessErr := openLog("log_access_file", s.accessLog)
	failures, failuresErr := openLog("log_error_file", s.errorLog)
	l := &logs{log, access, failures}
	if err := errors.Join(accessErr, failuresErr); err != nil {
		return nil, errors.Join(err, l.close())
	}
	if failures != nil {
		fileLog := requestinfo.Logger(slog.NewTextHandler(failures, nil))
		l.log = slog.New(slog.NewMultiHandler(log.Handler(), fileLog.Handler()))
	}
	return l, nil
}

// openLog gives nil for a file that is not asked for.
func openLog(setting, name string) (file *os.File, err error) {
	if name == "" {
		return file, nil
	}
	file, err = os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("rest_cherrypy: %s: %w", setting, err)
	}
	return file, nil
}

func (l *logs) close() (err error) {
	for _, file := range []*os.File{l.access, l.error} {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return err
}

// tokenInPath finds the routes that take a token as the next part of the path.
var tokenInPath = regexp.MustCompile(`(/(?:ws|events|all_events)/).+`)

// loggedPath leaves out the query too, where tokens may also stand.
func (r *request) loggedPath() string { return tokenInPath.ReplaceAllString(r.URL.Path, "${1}-") }

func (r *request) user() string {
	if r.caller == nil {
		return ""
	}
	return r.caller.Name
}

// served writes a line in the combined log format.
func (l *logs) served(r *request) {
	if l.access == nil {
		return
	}
	referer, _, _ := strings.Cut(r.Referer(), "?")
	user := strings.Join(strings.Fields(cmp.Or(r.user(), "-")), "_")
	_, err := fmt.Fprintf(l.access, "%s - %s [%s] %q %d %d %q %q\n",
		requestinfo.Client(r.Request), user, r.started.Format("02/Jan/2006:15:04:05"),
		r.Method+" "+r.loggedPath()+" "+r.Proto, r.out.Status, r.out.Size, referer, r.UserAgent())
	if err != nil {
		l.log.Error("cannot write to log_access_file", "error", err)
	}
}

func (l *logs) failed(r *request, status int, err error) {
	attributes := []any{
		"method", r.Method, "path", r.loggedPath(), "status", status, "remote", r.RemoteAddr, "user", r.user(),
	}
	if status >= http.StatusInternalServerError {
		l.log.ErrorContext(r.Context(), "request failed", append(attributes, "error", err)...)
		return
	}
	// The cause stays out, as it may quote the request.
	l.log.DebugContext(r.Context(), "request refused", attributes...)
}
