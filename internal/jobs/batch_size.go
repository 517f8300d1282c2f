package jobs

import (
	"math"
	"strconv"
	"strings"

	"github.com/saltgate/saltgate/api"
)

// BatchSize is how many minions work at once: a count, or a percentage of those that take part.
type BatchSize struct {
	count   int
	percent float64
}

// ParseBatchSize reads "3", "10%" or "%10". A size that is not above zero is refused, as such a batch never ends.
func ParseBatchSize(text string) (BatchSize, error) {
	number := strings.TrimSpace(text)
	if strings.Contains(number, "%") {
		percent, err := strconv.ParseFloat(strings.Trim(number, "% "), 64)
		if err == nil && percent > 0 && !math.IsInf(percent, 0) {
			return BatchSize{percent: min(percent, 100)}, nil
		}
	} else if count, err := strconv.Atoi(number); err == nil && count > 0 {
		return BatchSize{count: count}, nil
	}
	return BatchSize{}, api.InvalidRequest.Errorf(
		"the batch size %q is neither a count such as 3 nor a percentage such as 10%%", text)
}

// Of gives the size for so many minions. A percentage is rounded down as Salt rounds it, and is at least one.
func (s BatchSize) Of(minions int) int {
	if s.count > 0 {
		return s.count
	}
	return max(1, int(s.percent/100*float64(minions)))
}
