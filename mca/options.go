package mca

import (
	"log/slog"

	"github.com/spf13/viper"

	"github.com/gomca/gomca/mca/base"
)

// Option configures a registry.
type Option func(*config)

type config struct {
	base.Config
	handler slog.Handler
}

// WithPrefix gives a registry its own sources. With "ACME" it reads the
// variables ACME_MCA_* and the files in $HOME/.acme and /etc/acme, and nothing
// of gomca's or Open MPI's.
func WithPrefix(prefix string) Option { return func(c *config) { c.Prefix = prefix } }

// WithEnviron replaces the process's environment, $HOME included.
func WithEnviron(environ []string) Option { return func(c *config) { c.Environ = environ } }

// WithFiles replaces the user's and the system's parameter files. The first
// file wins, and each must exist.
func WithFiles(paths ...string) Option {
	return func(c *config) { c.Files = append([]string{}, paths...) }
}

// Isolated makes a registry read no environment and no file but those that
// later options give it. It is for tests.
func Isolated() Option {
	return func(c *config) { c.Environ, c.Files, c.NoOverrideFile = nil, []string{}, true }
}

// WithArgs adds the --mca and --tune options of a parsed command line.
func WithArgs(args Args) Option { return func(c *config) { c.Args = args } }

// Set gives a parameter a value that only the override file outranks.
func Set(name, value string) Option {
	return WithSettings(Setting{Name: name, Text: value, Source: base.Source{Origin: base.FromProgram}})
}

// WithSettings adds settings that keep the sources they state, such as those
// that another process resolved.
func WithSettings(settings ...Setting) Option {
	return func(c *config) { c.Settings = append(c.Settings, settings...) }
}

// WithViper adds the keys of the host program's configuration, flat or nested,
// between the parameter files and the tune files. [New] reads v once and does
// not keep it.
func WithViper(v *viper.Viper) Option { return func(c *config) { c.Viper = v } }

// WithLogger sends logs to the logger's handler in place of standard error.
// The verbosity parameters, not the handler's level, decide what is sent.
func WithLogger(logger *slog.Logger) Option {
	return func(c *config) { c.handler = logger.Handler() }
}
