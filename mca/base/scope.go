package base

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Param is a declared parameter. Its value never changes.
type Param[T any] struct {
	value T
	isSet bool
	info  Info
}

// Get returns the value. The caller must not modify a list.
func (p *Param[T]) Get() T { return p.value }

// Name returns the full name, such as "shmem_mmap_priority".
func (p *Param[T]) Name() string { return p.info.FullName }

// Source says where the value came from.
func (p *Param[T]) Source() Source { return p.info.Source }

// IsSet reports whether some source gave the value. A choice that the code
// makes by itself must yield to a parameter that is set.
func (p *Param[T]) IsSet() bool { return p.isSet }

// Setting returns the name, the value as text, and the source.
func (p *Param[T]) Setting() Setting { return Setting{p.info.FullName, p.info.Value, p.info.Source} }

// Errorf refuses the value for a reason that only its user can know, such as a
// network interface that does not exist. It returns a [*ValueError].
func (p *Param[T]) Errorf(format string, args ...any) error {
	return &ValueError{p.Setting(), fmt.Errorf(format, args...)}
}

// Scope declares parameters whose names share a prefix. It is for one
// goroutine at a time.
//
// A declaration always returns a usable Param. If a setting is refused, the
// Param holds its default and [Scope.Err] reports why; the owner of the scope
// must not go on. A faulty declaration is reported in the same way.
type Scope struct {
	store    *Store
	prefix   string
	synonyms []string
	infos    []Info
	errs     []error
}

// Scope returns a scope for names that start with prefix and an underscore.
// Each of its parameters also answers to the synonymous prefixes.
func (s *Store) Scope(prefix string, synonyms ...string) *Scope {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prefixes[prefix] = true
	for _, synonym := range synonyms {
		s.prefixes[synonym] = true
	}
	return &Scope{store: s, prefix: prefix, synonyms: synonyms}
}

// Int declares an integer.
func (s *Scope) Int(name string, def int, help string, opts ...Option) *Param[int] {
	return declare(s, intCodec, name, def, help, opts)
}

// Size declares a number of bytes.
func (s *Scope) Size(name string, def int, help string, opts ...Option) *Param[int] {
	return declare(s, sizeCodec, name, def, help, opts)
}

// Bool declares a truth value.
func (s *Scope) Bool(name string, def bool, help string, opts ...Option) *Param[bool] {
	return declare(s, boolCodec, name, def, help, opts)
}

// String declares a text. In a setting, "~/" at the start or after a colon
// stands for the home directory.
func (s *Scope) String(name, def, help string, opts ...Option) *Param[string] {
	return declare(s, stringCodec, name, def, help, opts)
}

// Duration declares a length of time.
func (s *Scope) Duration(name string, def time.Duration, help string, opts ...Option) *Param[time.Duration] {
	return declare(s, durationCodec, name, def, help, opts)
}

// Enum declares one of the names given by the [Choices] option.
func (s *Scope) Enum(name, def, help string, opts ...Option) *Param[string] {
	return declare(s, enumCodec, name, def, help, opts)
}

// Flags declares a set of the names given by the [Choices] option. Bit i of
// the value stands for choice i.
func (s *Scope) Flags(name string, def uint64, help string, opts ...Option) *Param[uint64] {
	return declare(s, flagsCodec, name, def, help, opts)
}

// List declares a comma-separated list. An item may start with "~/".
func (s *Scope) List(name string, def []string, help string, opts ...Option) *Param[[]string] {
	return declare(s, listCodec, name, def, help, opts)
}

// Verbosity declares a level of logging, from -1 (none) to 100 (max).
func (s *Scope) Verbosity(name string, def int, help string, opts ...Option) *Param[int] {
	return declare(s, verbosityCodec, name, def, help, opts)
}

// Declare declares a parameter from its description, which may come from
// another process, and returns its value and source.
func (s *Scope) Declare(d Decl) Info {
	switch d.Type {
	case TypeInt, TypeSize:
		return declareText(s, intCodec, d)
	case TypeBool:
		return declareText(s, boolCodec, d)
	case TypeString:
		return declareText(s, stringCodec, d)
	case TypeDuration:
		return declareText(s, durationCodec, d)
	case TypeEnum:
		return declareText(s, enumCodec, d)
	case TypeFlags:
		return declareText(s, flagsCodec, d)
	case TypeList:
		return declareText(s, listCodec, d)
	case TypeVerbosity:
		return declareText(s, verbosityCodec, d)
	}
	s.refuse(d, fmt.Errorf("no type %q", d.Type))
	return Info{Decl: d}
}

// Params describes the parameters declared so far, in their order.
func (s *Scope) Params() []Info { return slices.Clip(s.infos) }

// Err joins the errors of the declarations so far.
func (s *Scope) Err() error { return errors.Join(s.errs...) }

func (s *Scope) refuse(d Decl, err error) {
	s.errs = append(s.errs, fmt.Errorf("declaration of %s: %w", joinName(s.prefix, d.Name), err))
}

func declare[T any](s *Scope, c codec[T], name string, def T, help string, opts []Option) *Param[T] {
	d := Decl{Name: name, Type: c.typ, Help: help, Level: 3}
	for _, opt := range opts {
		opt(&d)
	}
	if d.Default = auto; !d.Auto {
		d.Default = c.format(&d, def)
		if _, err := c.parse(&d, d.Default); err != nil {
			s.refuse(d, badDefault(d, err))
		}
	}
	return resolve(s, c, d, def)
}

func declareText[T any](s *Scope, c codec[T], d Decl) Info {
	def, err := c.parse(&d, d.Default)
	if err != nil && !d.Auto {
		s.refuse(d, badDefault(d, err))
	}
	return resolve(s, c, d, def).info
}

func badDefault(d Decl, err error) error {
	return fmt.Errorf("default %q: %w; want %s", d.Default, err, d.Allowed())
}

const auto = "auto"

// resolve enters a declaration in the store and gives it its value.
func resolve[T any](s *Scope, c codec[T], d Decl, def T) *Param[T] {
	if d.Level < 1 || d.Level > 9 {
		s.refuse(d, fmt.Errorf("level %d is not from 1 to 9", d.Level))
	}
	for _, prefix := range s.synonyms {
		if name := joinName(prefix, d.Name); !slices.Contains(d.Synonyms, name) {
			d.Synonyms = append(slices.Clip(d.Synonyms), name)
		}
	}
	p := &Param[T]{value: def, info: Info{Decl: d, FullName: joinName(s.prefix, d.Name), Value: d.Default}}
	settings, err := s.store.claim(&p.info)
	if err != nil {
		s.refuse(d, err)
	}
	if len(settings) > 0 {
		if err := p.apply(s.store, c, settings); err != nil {
			s.errs = append(s.errs, err)
		}
	}
	s.infos = append(s.infos, p.info)
	return p
}

// apply takes the first of the settings and records the rest as hidden.
func (p *Param[T]) apply(store *Store, c codec[T], settings []rankedSetting) error {
	winner := settings[0]
	value, text, err := p.read(store, c, winner.Text)
	if err != nil {
		return &ValueError{winner.Setting, err}
	}
	for _, loser := range settings[1:] {
		if _, other, _ := p.read(store, c, loser.Text); other != text {
			if loser.compare(winner) == 0 {
				return &ValueError{winner.Setting, fmt.Errorf("conflicts with %s", loser.Setting)}
			}
			store.noteLoss(winner.Setting, loser.Setting)
		}
		p.info.Hidden = append(p.info.Hidden, loser.Setting)
	}
	p.info.Value, p.info.Source = text, winner.Source
	if !p.info.Auto || text != auto {
		p.value, p.isSet = value, true
	}
	return nil
}

// read parses the text of a setting, and returns it in canonical form too.
func (p *Param[T]) read(store *Store, c codec[T], text string) (value T, canonical string, err error) {
	d := &p.info.Decl
	if d.Type != TypeString {
		text = strings.TrimSpace(text)
	}
	if d.Auto && strings.EqualFold(text, auto) {
		return value, auto, nil
	}
	if text, err = store.expandHome(d.Type, text); err != nil {
		return value, "", err
	}
	if d.normalize != nil {
		if text, err = d.normalize(text); err != nil {
			return value, "", err
		}
	}
	if value, err = c.parse(d, text); err != nil {
		if text == "" {
			err = errors.New("empty")
		}
		return value, "", fmt.Errorf("%w; want %s", err, d.Allowed())
	}
	return value, c.format(d, value), nil
}

func joinName(prefix, name string) string {
	if name == "" {
		return prefix
	}
	return prefix + "_" + name
}
