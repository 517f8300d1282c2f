package run

import (
	"fmt"
	"io"

	"github.com/schollz/progressbar/v3"

	"github.com/saltgate/saltgate/openapi/client"
)

// meter shows progress: a bar on a terminal, and in a log a line for each change.
type meter struct {
	out  io.Writer
	bar  *progressbar.ProgressBar
	last string
}

func (r Run) newMeter() *meter {
	m := &meter{out: r.Progress}
	if r.Terminal {
		m.bar = progressbar.NewOptions(1,
			progressbar.OptionSetWriter(r.Progress), progressbar.OptionSetPredictTime(false),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetWidth(30))
	}
	return m
}

func (m *meter) show(counts client.JobCounts) {
	text := describeCounts(counts)
	if m.bar != nil {
		expected := max(1, deref(counts.Expected))
		m.bar.ChangeMax64(expected)
		m.bar.Describe(text)
		_ = m.bar.Set64(expected - counts.Pending) // Progress that cannot be drawn does not stop a deploy.
	} else if text != m.last && m.last != "" {
		fmt.Fprintln(m.out, text)
	}
	m.last = text
}

func (m *meter) clear() {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
}
