package base

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of one parameter file.
const (
	MaxFileSize     = 1 << 20
	MaxFileSettings = 10000
	maxNameLen      = 256
)

var (
	errTooMany  = errors.New("more than 10000 settings, the limit for a parameter file")
	errReadOnce = errors.New("each process of a job reads the parameters anew, so save them in a file")
)

// FileError reports a parameter file that cannot be read or parsed.
type FileError struct {
	Path string
	Line int // 0 if the fault is not in one line
	Err  error
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.Path, e.Line, e.Err)
}

// Unwrap returns e.Err.
func (e *FileError) Unwrap() error { return e.Err }

// document collects what one parameter file holds, whatever its format.
type document struct {
	source Source
	prefix string

	settings []Setting
	exports  []Setting // from -x lines
	raw      []Setting // the "name = value" lines, with their quotes and comments
}

func newDocument(path string, origin Origin, prefix string) *document {
	return &document{source: Source{Origin: origin, Where: path}, prefix: prefix}
}

// readDocument reads a file in the format that its extension names.
func readDocument(path string, origin Origin, prefix string) (*document, error) {
	d := newDocument(path, origin, prefix)
	data, err := readLimited(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*os.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, d.errorAt(0, err)
	}
	return d, d.parse(data)
}

// readLimited refuses an empty pipe, since another process of the job has most
// likely taken its text. It does not wait for a pipe to get a writer.
func readLimited(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	if err == nil && len(data) == 0 {
		if info, err := f.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			return nil, fmt.Errorf("the pipe is empty: %w", errReadOnce)
		}
	}
	return data, err
}

func (d *document) parse(data []byte) error {
	if len(data) > MaxFileSize {
		return d.errorAt(0, errors.New("the file is over 1 MiB, the limit for a parameter file"))
	}
	data, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return d.errorAt(0, err)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	if strings.Contains(text, "\x00") {
		return d.errorAt(0, errors.New("the file holds NUL bytes; save it as UTF-8 text"))
	}
	switch format := strings.ToLower(strings.TrimPrefix(filepath.Ext(d.source.Where), ".")); format {
	case "yaml", "yml", "toml", "json":
		return parseStructured(d, format, text)
	}
	return parseConf(d, text)
}

func (d *document) sourceAt(line int) Source {
	source := d.source
	source.Line = line
	return source
}

func (d *document) errorAt(line int, err error) error { return &FileError{d.source.Where, line, err} }

// unprefixed turns the name of a variable, pasted from a script, into that of
// its parameter.
func (d *document) unprefixed(name string) string {
	if rest, ok := strings.CutPrefix(name, openMPIVariable); ok && d.prefix == DefaultPrefix {
		return rest
	}
	return strings.TrimPrefix(name, d.prefix+"_MCA_")
}

// add checks and records one setting.
func (d *document) add(name, text string, line int) error {
	name = d.unprefixed(name)
	switch {
	case len(d.settings) == MaxFileSettings:
		return errTooMany
	case !validName(name):
		return fmt.Errorf("%s is not a parameter name", quote(name))
	case unicode.IsUpper(rune(name[0])):
		return fmt.Errorf("names are case-sensitive: write %s, not %s", strings.ToLower(name), name)
	case !utf8.ValidString(text):
		return fmt.Errorf("%s: %s is not UTF-8; save the file as UTF-8", name, quote(text))
	case strings.ContainsFunc(text, isInvisible):
		return fmt.Errorf("%s: %s holds an invisible character", name, quote(text))
	}
	d.settings = append(d.settings, Setting{name, text, d.sourceAt(line)})
	return nil
}

// isInvisible matches what comes along unseen when text is pasted. Joiners are
// not among them, since some scripts spell words with them.
func isInvisible(r rune) bool {
	return r != '\t' && r != ' ' && (unicode.IsControl(r) || r == '\u00A0' || unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r))
}
