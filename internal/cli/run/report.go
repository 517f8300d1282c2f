package run

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"github.com/saltgate/saltgate/openapi/client"
)

func (r Run) printReturns(ctx context.Context, jid string) error {
	params := &client.ListReturnsParams{Limit: new(1000)}
	for {
		page, err := callWithRetry[client.ReturnList](ctx, func() (*http.Response, error) {
			return r.Gateway.ListReturns(ctx, jid, params)
		})
		if err != nil {
			return fmt.Errorf("reading the returns of job %s: %w", jid, err)
		}
		for _, ret := range page.Items {
			fmt.Fprint(r.Out, describeReturn(ret))
		}
		params.Cursor = page.NextCursor
		if params.Cursor == nil {
			return nil
		}
	}
}

func (r Run) printWave(ctx context.Context, wave client.Wave) {
	if wave.JID == nil {
		fmt.Fprintf(r.Out, "wave %d, %s: %s\n",
			wave.Number, wave.Status, escapeControls(strings.Join(wave.Minions, ", ")))
		return
	}
	fmt.Fprintf(r.Out, "wave %d, job %s:\n", wave.Number, *wave.JID)
	if err := r.printReturns(ctx, *wave.JID); err != nil {
		fmt.Fprintln(r.Progress, err)
	}
}

func (r Run) printRollout(rollout client.Rollout) {
	printIfAny := func(label, text string) {
		if text != "" {
			fmt.Fprintf(r.Out, "%s: %s\n", label, escapeControls(text))
		}
	}
	printIfAny("stopped", deref(rollout.Reason))
	printIfAny("not started", strings.Join(rollout.NotStarted, ", "))
	printIfAny("left out", strings.Join(rollout.LeftOut, ", "))
	fmt.Fprintf(r.Out, "%s: %s\n", rollout.Status, describeCounts(rollout.Counts))
}

// describeReturn gives a line for the minion, and under it the states that need attention, or else the value.
func describeReturn(ret client.Return) string {
	head := escapeControls(ret.Minion) + ": " + strings.ReplaceAll(string(ret.Status), "_", " ")
	if ret.Unconfirmed {
		head += " (unconfirmed)"
	}
	if states := deref(ret.States); len(states) > 0 {
		return head + describeStates(states)
	}
	if ret.Error != nil {
		head += ": " + escapeControls(ret.Error.Message)
	}
	if string(ret.Value) == "null" {
		return head + "\n"
	}
	var text string
	if json.Unmarshal(ret.Value, &text) != nil {
		var indented bytes.Buffer
		_ = json.Indent(&indented, ret.Value, "", "  ") // It has been decoded once, so it is valid.
		text = indented.String()
	}
	return head + "\n" + block(text, "    ")
}

func describeStates(states []client.State) string {
	counts := map[client.StateStatus]int64{}
	var details strings.Builder
	for _, state := range states {
		counts[state.Status]++
		if state.Status != client.StateStatusStateOK {
			fmt.Fprintf(&details, "    %s: %s (%s)\n",
				state.Status, escapeControls(state.ID), escapeControls(state.Fun))
		}
		if state.Status == client.StateStatusStateFailed {
			details.WriteString(block(state.Comment, "        "))
			if changes := string(state.Changes); changes != "{}" && changes != "null" {
				details.WriteString(block(changes, "        "))
			}
		}
	}
	var sums []count
	for _, status := range []client.StateStatus{"ok", "changed", "would_change", "failed", "skipped"} {
		sums = append(sums, count{counts[status], string(status)})
	}
	return " (" + join(sums...) + ")\n" + details.String()
}

type count struct {
	n    int64
	what string
}

func join(counts ...count) string {
	var parts []string
	for _, c := range counts {
		if c.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c.n, c.what))
		}
	}
	return strings.Join(parts, ", ")
}

func describeCounts(c client.JobCounts) string {
	text := join(count{c.Succeeded, "succeeded"}, count{c.Failed, "failed"}, count{c.NoResponse, "silent"},
		count{c.Killed, "killed"}, count{c.Unknown, "unknown"}, count{c.Pending, "pending"})
	return cmp.Or(text, "no minions")
}

func minions(n int64) string {
	if n == 1 {
		return "1 minion"
	}
	return fmt.Sprintf("%d minions", n)
}

// block sets a minion's text off with a bar, so that no line of it can pass for ours, or
// for a command to the CI system.
func block(text, indent string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(indent + "| " + escapeControls(strings.TrimRight(line, "\r\n")) + "\n")
	}
	return b.String()
}

// escapeControls escapes whatever a terminal would act on.
func escapeControls(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\t' {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

func deref[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
