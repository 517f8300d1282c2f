// Package run is saltgate run: it starts a job or a rollout through a gateway, follows it,
// and reports on it for people and for CI. It uses /api/v1 alone.
package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/cli/remote"
	"github.com/saltgate/saltgate/openapi/client"
)

// Status is the exit status of a run.
type Status int

// The exit statuses. Only Succeeded says that every minion ran the job and none failed.
const (
	Succeeded  Status = 0
	Failed     Status = 1 // A minion failed, or the job was refused.
	Incomplete Status = 2 // A minion was silent or never started, or the job was killed.
	NoMatch    Status = 3 // The target matches no minion.
	Unknown    Status = 4 // The job may have run, and its outcome is not known.
)

const (
	// retryFor is how long a gateway may be away, as in a restart, before the run gives up on it.
	retryFor = time.Minute
	// pollSeconds is the longest time between two reports of progress.
	pollSeconds = 1
)

// Run is one run of the command.
type Run struct {
	Gateway *remote.Gateway
	// Out gets the results, and Progress the rest. Terminal says that Progress can be redrawn.
	Out, Progress io.Writer
	Terminal      bool
}

// Job runs a job to its end.
func (r Run) Job(ctx context.Context, request client.JobRequest) (Status, error) {
	params := &client.CreateJobParams{IdempotencyKey: new(rand.Text())}
	job, err := callWithRetry[client.Job](ctx, func() (*http.Response, error) {
		return r.Gateway.CreateJob(ctx, params, request)
	})
	if err != nil {
		return notFollowed("job", err)
	}
	fmt.Fprintf(r.Progress, "job %s: %s on %s\n",
		job.JID, escapeControls(deref(job.Fun)), minions(deref(job.Counts.Expected)))
	jid := job.JID
	meter := r.newMeter()
	for job.Status == client.JobStatusJobRunning {
		meter.show(job.Counts)
		job, err = callWithRetry[client.Job](ctx, func() (*http.Response, error) {
			return r.Gateway.GetJob(ctx, jid, &client.GetJobParams{Wait: new(pollSeconds)})
		})
		if err != nil {
			meter.clear()
			return Unknown, fmt.Errorf("job %s may go on, and is no longer followed: %w", jid, err)
		}
	}
	meter.clear()
	if job.Status == client.JobStatusJobUnknown && job.Counts.Expected != nil && *job.Counts.Expected == 0 {
		// A master of syndics publishes any target, as only they know their minions.
		return NoMatch, fmt.Errorf("no minion matches the target %.200q, here or below a syndic", deref(job.Tgt))
	}
	err = r.printReturns(ctx, jid)
	for _, syndic := range job.SilentSyndics {
		fmt.Fprintf(r.Out, "%s: this syndic is silent, so minions below it may have missed the job\n",
			escapeControls(syndic))
	}
	fmt.Fprintf(r.Out, "%s: %s\n", job.Status, describeCounts(job.Counts))
	return statusOf(string(job.Status)), err
}

// Rollout runs a rollout until it stops. If ctx ends first, it cancels the rollout.
func (r Run) Rollout(ctx context.Context, request client.RolloutRequest) (Status, error) {
	params := &client.CreateRolloutParams{IdempotencyKey: new(rand.Text())}
	rollout, err := callWithRetry[client.Rollout](ctx, func() (*http.Response, error) {
		return r.Gateway.CreateRollout(ctx, params, request)
	})
	if err != nil {
		return notFollowed("rollout", err)
	}
	id := rollout.ID
	meter := r.newMeter()
	printed := 0
	fmt.Fprintf(r.Progress, "rollout %s: %s on %s, %d at a time\n",
		id, escapeControls(rollout.Fun), minions(int64(len(rollout.Minions))), rollout.BatchSize)
	for err == nil {
		for ; printed < len(rollout.Waves) && rollout.Waves[printed].Status != client.JobStatusJobRunning; printed++ {
			meter.clear()
			r.printWave(ctx, rollout.Waves[printed])
		}
		if rollout.EndedAt != nil {
			meter.clear()
			r.printRollout(rollout)
			return statusOf(string(rollout.Status)), nil
		}
		meter.show(rollout.Counts)
		rollout, err = callWithRetry[client.Rollout](ctx, func() (*http.Response, error) {
			return r.Gateway.GetRollout(ctx, id, &client.GetRolloutParams{Wait: new(pollSeconds)})
		})
	}
	meter.clear()
	if ctx.Err() != nil && r.cancel(ctx, id) {
		return Incomplete, fmt.Errorf("interrupted: rollout %s is cancelled, and its running wave goes on", id)
	}
	return Unknown, fmt.Errorf("rollout %s may go on, and is no longer followed: %w", id, err)
}

func (r Run) cancel(ctx context.Context, id string) bool {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer stop()
	_, err := callWithRetry[client.Rollout](ctx, func() (*http.Response, error) {
		return r.Gateway.CancelRollout(ctx, id)
	})
	return err == nil
}

func statusOf(verdict string) Status {
	switch api.RolloutStatus(verdict) {
	case api.RolloutSucceeded:
		return Succeeded
	case api.RolloutFailed:
		return Failed
	case api.RolloutKilled, api.RolloutIncomplete, api.RolloutCancelled, api.RolloutNeedsLogin:
		return Incomplete
	default:
		return Unknown
	}
}

// notFollowed judges a request to start a job or a rollout that did not give one.
func notFollowed(what string, err error) (Status, error) {
	switch {
	case !answered(err), errors.Is(err, errLost), errors.Is(err, api.OutcomeUnknown), errors.Is(err, api.Internal):
		return Unknown, fmt.Errorf("the %s may have started, so look for it before you run it again: %w", what, err)
	case errors.Is(err, api.NoMatch):
		return NoMatch, err
	default:
		return Failed, err
	}
}

var errLost = errors.New("an earlier try got no answer")

// callWithRetry repeats a request that got no answer from a gateway.
// That is safe, since each write carries an idempotency key.
func callWithRetry[T any](ctx context.Context, send func() (*http.Response, error)) (T, error) {
	answer, err := remote.Call[T](send)
	deadline := time.Now().Add(retryFor)
	for time.Now().Before(deadline) && ctx.Err() == nil {
		if err == nil || answered(err) {
			break
		}
		time.Sleep(time.Second)
		answer, err = remote.Call[T](send)
		if err != nil {
			err = fmt.Errorf("%w, and then: %w", errLost, err)
		}
	}
	return answer, err
}

func answered(err error) bool {
	_, isProblem := errors.AsType[*api.Error](err)
	return isProblem
}
