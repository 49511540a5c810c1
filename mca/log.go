package mca

import (
	"context"
	"log/slog"
	"math"
)

// levelComponent is the level of the messages about selection, which Open
// MPI's scale puts between errors and warnings.
const levelComponent = slog.LevelWarn + 2

// logLevel gives the least level that a verbosity lets through.
func logLevel(verbosity int) slog.Level {
	switch {
	case verbosity < 0:
		return math.MaxInt32
	case verbosity < 10:
		return slog.LevelError
	case verbosity < 20:
		return levelComponent
	case verbosity < 40:
		return slog.LevelWarn
	case verbosity < 60:
		return slog.LevelInfo
	default:
		return slog.LevelDebug - slog.Level(verbosity-60)
	}
}

// levelHandler lets a verbosity parameter alone decide what a handler gets.
type levelHandler struct {
	slog.Handler
	level slog.Leveler
}

func (h levelHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= h.level.Level()
}

func (h levelHandler) Handle(ctx context.Context, record slog.Record) error {
	if record.Level == levelComponent {
		record.Level = slog.LevelInfo
	}
	return h.Handler.Handle(ctx, record)
}

func (h levelHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return levelHandler{h.Handler.WithAttrs(attrs), h.level}
}

func (h levelHandler) WithGroup(name string) slog.Handler {
	return levelHandler{h.Handler.WithGroup(name), h.level}
}
