package netapi

import (
	"context"

	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/saltapi/batch"
	"github.com/saltgate/saltgate/normalize/value"
)

const defaultBatch = "10%"

// localBatch gives one result for each minion, in the order in which they finished.
func (c *Client) localBatch(ctx context.Context, caller *auth.Caller, low *value.Map) ([]any, error) {
	window, err := c.window(low)
	if err != nil {
		return nil, err
	}
	raw := value.NewMap()
	returns, err := c.onMinions(ctx, caller, low, func(job jobs.Request) (*value.Map, error) {
		finished, err := batch.Slide(ctx, c.o.Jobs, caller, job, window)
		returns := value.NewMap()
		for _, result := range finished {
			if result.Return.Data == nil {
				returns.Append(result.Minion, value.NewMap()) // Salt's mark for one that fell silent.
				continue
			}
			returns.Append(result.Minion, result.Return.Data.Get("return"))
			data := withoutOthersSecrets(ZonelessStamp(result.Return.Data), job, caller)
			raw.Append(result.Minion, value.NewMap("data", data, "tag", result.Return.Tag))
		}
		return returns, err
	})
	results := []any{}
	for minion, v := range returns.All() {
		if event, answered := raw.Lookup(minion); answered && value.Truthy(low.Get("raw")) {
			results = append(results, event)
		} else {
			results = append(results, value.NewMap(minion, v))
		}
	}
	return results, err
}

func (c *Client) window(low *value.Map) (batch.Window, error) {
	given := firstGiven(low.Get("batch"), defaultBatch)
	if count, isFloat := given.(float64); isFloat {
		given = int64(count)
	}
	size, err := jobs.ParseBatchSize(value.Str(given))
	settings := c.o.Config().Opts
	return batch.Window{
		Size:     size,
		Wait:     seconds(firstGiven(low.Get("batch_wait"), settings.Get("batch_wait"))),
		FailHard: value.Truthy(firstGiven(low.Get("failhard"), settings.Get("failhard"))),
	}, err
}
