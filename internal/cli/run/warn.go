package run

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/saltgate/saltgate/internal/cli/remote"
	"github.com/saltgate/saltgate/openapi/client"
)

// previewTimeout is the longest that a job waits for its target's warnings.
const previewTimeout = 5 * time.Second

// Warn prints the warnings about a job's target. A preview that fails stops nothing: the caller may lack the
// rights for it, and whatever else is wrong shows when the job is sent.
func (r Run) Warn(ctx context.Context, job client.JobRequest) {
	ctx, stop := context.WithTimeout(ctx, previewTimeout)
	defer stop()
	request := client.PreviewRequest{Tgt: job.Tgt, TgtType: job.TgtType, Delimiter: job.Delimiter}
	preview, err := remote.Call[client.Preview](func() (*http.Response, error) {
		return r.Gateway.PreviewTarget(ctx, request)
	})
	if err != nil {
		return
	}
	for _, warning := range preview.Warnings {
		fmt.Fprintf(r.Progress, "warning: %s\n", escapeControls(warning.Message+describeFix(warning)))
	}
}

func describeFix(warning client.TargetWarning) string {
	switch {
	case warning.Fix == nil:
		return ""
	case warning.FixTgtType == nil:
		return fmt.Sprintf("; did you mean `%.200s`?", *warning.Fix)
	}
	return fmt.Sprintf("; did you mean `%.200s` with --tgt-type=%s?", *warning.Fix, *warning.FixTgtType)
}
