package base

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/viper"
)

// DefaultPrefix names gomca's own variables and directories.
const DefaultPrefix = "GOMCA"

const openMPIVariable = "OMPI_MCA_"

// sysconfdir is set at build time with
// -ldflags "-X github.com/gomca/gomca/mca/base.sysconfdir=DIR".
var sysconfdir = "/etc/gomca"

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

func (c *Config) systemDir() string {
	if dir := c.getenv(c.Prefix + "_SYSCONFDIR"); dir != "" {
		return dir
	}
	if c.Prefix == DefaultPrefix {
		return sysconfdir
	}
	return "/etc/" + strings.ToLower(c.Prefix)
}

func (c *Config) getenv(variable string) string {
	for _, entry := range slices.Backward(c.Environ) {
		if name, value, _ := strings.Cut(entry, "="); name == variable {
			return value
		}
	}
	return ""
}

// File is a parameter file that [Load] looked for.
type File struct {
	Path   string
	Origin Origin
	// Settings counts what the file held.
	Settings int
	// Err is why the file was not read. It matches fs.ErrNotExist if the file
	// is absent.
	Err error
}

// LoadError is the error of [Load] when files are at fault.
type LoadError struct {
	// Files lists every file tried, the sound ones too.
	Files []File
	// Err joins the errors of the files at fault.
	Err error
}

func (e *LoadError) Error() string { return e.Err.Error() }

// Unwrap returns e.Err.
func (e *LoadError) Unwrap() error { return e.Err }

// Load reads the sources. A file that is named but missing, or that is present
// but cannot be read or parsed, is a [*LoadError].
func Load(c Config) (*Store, error) {
	if !validName(c.Prefix) {
		return nil, fmt.Errorf("%s is not a valid prefix", quote(c.Prefix))
	}
	l := loader{Config: c, store: &Store{
		home:      c.getenv("HOME"),
		systemDir: c.systemDir(),
		settings:  map[string][]rankedSetting{},
		declared:  make(map[string]string, 256),
		prefixes:  map[string]bool{},
		echoed:    map[Source]bool{},
		noticed:   map[Notice]bool{},
	}}
	l.addDirect()

	own := l.store.Scope("mca_base")
	files := own.List("param_files", nil,
		"Parameter files to read in place of the user's and the system's, of which the first wins; none reads no file",
		Level(2), OldName("mca_param_files"))
	tune := own.List("envar_file_prefix", nil, "Tune files to read after those of --tune, of which the first wins",
		Synonym("mca_base_param_file_prefix"))
	if err := own.Err(); err != nil {
		return nil, err
	}
	for i := range own.infos {
		own.infos[i].ChoosesFiles = true
	}
	l.addFiles(files.Get(), tune.Get())
	if len(l.errs) > 0 {
		return nil, &LoadError{l.store.files, errors.Join(l.errs...)}
	}
	l.store.quietOverride = own.Bool("suppress_override_warning", false,
		"Say nothing when the override file outranks a setting", Level(2)).Get()
	l.store.params = own.Params()
	if err := own.Err(); err != nil {
		return nil, err
	}
	return l.store, nil
}

// Files lists the files that were tried, highest rank first.
func (s *Store) Files() []File { return slices.Clone(s.files) }

// SystemDir returns the directory of the system's and the override file.
func (s *Store) SystemDir() string { return s.systemDir }

// Params describes the parameters that govern loading, which start with mca_base.
func (s *Store) Params() []Info { return s.params }

type loader struct {
	Config
	store *Store
	errs  []error
}

// addDirect adds the sources that are not files.
func (l *loader) addDirect() {
	if l.Viper != nil {
		l.store.addLayer(viperSettings(l.Viper)...)
	}
	if l.Prefix == DefaultPrefix {
		l.store.addLayer(scanEnviron(l.Environ, openMPIVariable, FromEnvironment)...)
	}
	l.store.addLayer(scanEnviron(l.Environ, l.Prefix+"_MCA_", FromEnvironment)...)
	l.store.addLayer(scanEnviron(l.Environ, l.Prefix+argVariable, FromCommandLine)...)
	l.store.addLayer(l.Args.Values...)
	for _, setting := range l.Settings {
		l.store.addLayer(setting)
	}
}

// addFiles reads the files, from the highest rank down.
func (l *loader) addFiles(named, tune []string) {
	var docs []*document
	read := func(origin Origin, optional bool, paths ...string) {
		for _, path := range paths {
			if d := l.read(path, origin, optional); d != nil {
				docs = append(docs, d)
			}
		}
	}
	if !l.NoOverrideFile {
		read(FromOverrideFile, true, inEachFormat(l.store.systemDir, "mca-params-override")...)
	}
	read(FromTuneFile, false, slices.Concat(l.Args.Tune, l.inheritedTune(), tune)...)
	switch home := l.store.home; {
	case slices.Equal(named, []string{"none"}):
	case len(named) > 0:
		read(FromFile, false, named...)
	case l.Files != nil:
		read(FromFile, false, l.Files...)
	default:
		if home != "" {
			read(FromFile, true, inEachFormat(filepath.Join(home, "."+strings.ToLower(l.Prefix)), "mca-params")...)
		}
		if home != "" && l.Prefix == DefaultPrefix {
			read(FromFile, true, l.openMPIFile())
		}
		read(FromFile, true, inEachFormat(l.store.systemDir, "mca-params")...)
	}
	for _, d := range slices.Backward(docs) {
		l.store.addDocument(d)
		if d.source.Where == l.openMPIFile() && l.getenv(mpirun5Variable) != "" {
			l.store.dropEchoes(d)
		}
	}
}

func (l *loader) openMPIFile() string {
	return filepath.Join(l.store.home, ".openmpi", "mca-params.conf")
}

func inEachFormat(dir, stem string) []string {
	stem = filepath.Join(dir, stem)
	return []string{stem + ".conf", stem + ".yaml", stem + ".yml", stem + ".toml", stem + ".json"}
}

// inheritedTune lists the tune files that a launcher passed on.
func (l *loader) inheritedTune() []string {
	var paths []string
	for {
		path := l.getenv(l.Prefix + tuneVariable + strconv.Itoa(len(paths)))
		if path == "" {
			return paths
		}
		paths = append(paths, path)
	}
}

// read tries one file and records the outcome.
func (l *loader) read(path string, origin Origin, optional bool) *document {
	if optional {
		// A home directory may be closed to the process, as under "sudo -u". The
		// administrator's file is never passed over for that reason.
		_, err := os.Lstat(path)
		if errors.Is(err, syscall.ENOTDIR) {
			err = fs.ErrNotExist
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && origin != FromOverrideFile {
			l.store.files = append(l.store.files, File{Path: path, Origin: origin, Err: err})
			return nil
		}
	}
	d, err := readDocument(path, origin, l.Prefix)
	if err != nil {
		if !optional && errors.Is(err, fs.ErrNotExist) && strings.Contains(path, ":") {
			err = fmt.Errorf("%w (commas, not colons, separate files)", err)
		}
		l.store.files = append(l.store.files, File{Path: path, Origin: origin, Err: err})
		l.errs = append(l.errs, err)
		return nil
	}
	l.store.files = append(l.store.files, File{Path: path, Origin: origin, Settings: len(d.settings)})
	return d
}

// addDocument adds a file that outranks all earlier ones of its origin.
func (s *Store) addDocument(d *document) {
	for _, setting := range d.settings {
		if name, early := s.declared[bareName(setting.Name)]; early {
			s.notify(Notice{fmt.Sprintf("%s is ignored: a file cannot choose the files to read; set %s_MCA_%s", setting, d.prefix, name), true})
		}
	}
	s.addLayer(d.settings...)
	if d.source.Origin != FromTuneFile {
		s.exports = append(s.exports, d.exports...)
	}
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
