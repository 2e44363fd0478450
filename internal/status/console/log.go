package console

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/quern/quern/internal/status"
)

// Log returns a logger whose records appear among the console's own lines.
func (c *Console) Log() *slog.Logger { return slog.New(handler{console: c}) }

type handler struct {
	console *Console
	attrs   []slog.Attr
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (h handler) WithGroup(string) slog.Handler                    { return h }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.console, slices.Concat(h.attrs, attrs)}
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	c := h.console
	c.mu.Lock()
	defer c.mu.Unlock()
	record.AddAttrs(h.attrs...)
	var details []string
	values := map[string]string{}
	for attr := range record.Attrs {
		details, values[attr.Key] = append(details, fmt.Sprintf("%s: %v", attr.Key, attr.Value)), attr.Value.String()
	}
	lines := []string{record.Message}
	switch {
	case record.Message == status.Listening:
		command := c.JoinCommand(values["join"])
		record.Add("command", command)
		lines = []string{record.Message + "; start each with", "  " + command, "each needs the job's secret, which is in " + values["secret"]}
	case !c.shows(record.Level):
		return nil
	case details != nil:
		lines[0] += " (" + strings.Join(details, ", ") + ")"
	}
	if c.JSON {
		return c.records.Handle(ctx, record)
	}
	c.print(record.Level, lines...)
	return nil
}
