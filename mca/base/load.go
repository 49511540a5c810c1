package base

import (
	"strings"

	"github.com/spf13/viper"
)

// DefaultPrefix names gomca's own variables and directories.
const DefaultPrefix = "GOMCA"

// Config says which sources a [Store] reads.
type Config struct {
	// Prefix, such as "ACME", selects the variables ACME_MCA_* and the
	// directories $HOME/.acme and /etc/acme. [DefaultPrefix] also brings in
	// OMPI_MCA_* and $HOME/.openmpi.
	Prefix string
	// Environ is the environment, in the form of os.Environ.
	Environ []string
	// Files, unless nil, replaces the user's and the system's files. The first
	// file wins, and each must exist.
	Files []string
	// NoOverrideFile leaves out the administrator's override file.
	NoOverrideFile bool
	// Viper is the host program's configuration, or nil.
	Viper *viper.Viper
	// Args are the --mca and --tune options.
	Args Args
	// Settings are added with the sources that they state. Of two with the same
	// origin the later wins.
	Settings []Setting
}

// Load reads the sources.
func Load(c Config) (*Store, error) {
	s := &Store{settings: map[string][]rankedSetting{}, declared: map[string]string{}}
	for _, v := range c.Environ {
		if home, ok := strings.CutPrefix(v, "HOME="); ok {
			s.home = home
		}
	}
	if c.Prefix == DefaultPrefix {
		s.addLayer(scanEnviron(c.Environ, "OMPI_MCA_", FromEnvironment)...)
	}
	s.addLayer(scanEnviron(c.Environ, c.Prefix+"_MCA_", FromEnvironment)...)
	s.addLayer(scanEnviron(c.Environ, c.Prefix+argVariable, FromCommandLine)...)
	s.addLayer(c.Args.Values...)
	for _, setting := range c.Settings {
		s.addLayer(setting)
	}
	return s, nil
}

// scanEnviron returns the variables that start with prefix.
func scanEnviron(environ []string, prefix string, origin Origin) []Setting {
	var settings []Setting
	index := map[string]int{}
	for _, entry := range environ {
		if !strings.HasPrefix(entry, prefix) {
			continue
		}
		variable, text, _ := strings.Cut(entry, "=")
		setting := Setting{variable[len(prefix):], text, Source{Origin: origin}}
		if origin == FromEnvironment {
			setting.Source.Where = variable
		}
		// As in os/exec, the last entry for a variable is the one that counts.
		if i, ok := index[variable]; ok {
			settings[i] = setting
			continue
		}
		index[variable] = len(settings)
		settings = append(settings, setting)
	}
	return settings
}
