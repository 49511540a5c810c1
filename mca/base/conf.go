package base

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// confParser reads Open MPI's file syntax: "name = value" lines, lines of
// --mca and -x options, and comments.
type confParser struct {
	*document
	rest string // what is left of the current line
	line int
	// commentLine is the line of a "/*" that is still open, or 0.
	commentLine int
}

func parseConf(d *document, text string) error {
	p := confParser{document: d}
	for line := range strings.SplitSeq(text, "\n") {
		p.line++
		p.rest = line
		if err := p.statement(); err != nil {
			return d.errorAt(p.line, err)
		}
	}
	if p.commentLine > 0 {
		return d.errorAt(p.commentLine, errors.New("the comment opened with /* is never closed"))
	}
	return nil
}

// more skips blanks and comments, and reports whether the line goes on.
func (p *confParser) more() bool {
	for {
		if p.commentLine > 0 {
			var closed bool
			if _, p.rest, closed = strings.Cut(p.rest, "*/"); !closed {
				return false
			}
			p.commentLine = 0
		}
		p.rest = strings.TrimLeftFunc(p.rest, isBlank)
		switch {
		case strings.HasPrefix(p.rest, "/*"):
			p.rest, p.commentLine = p.rest[2:], p.line
		case startsComment(p.rest):
			return false
		default:
			return p.rest != ""
		}
	}
}

// isBlank includes the byte order mark, which joining files leaves mid-file.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

func startsComment(s string) bool {
	return strings.HasPrefix(s, "#") || strings.HasPrefix(s, "//") || strings.HasPrefix(s, "/*")
}

func (p *confParser) statement() error {
	if !p.more() {
		return nil
	}
	if p.rest[0] == '-' {
		return p.options()
	}
	name := p.name()
	if name == "export" && !strings.HasPrefix(p.rest, "=") {
		name = p.name()
	}
	raw, ok := strings.CutPrefix(p.rest, "=")
	if !ok || name == "" {
		return fmt.Errorf("want name = value, found %s", quote(strings.TrimSpace(name+" "+p.rest)))
	}
	p.rest = raw
	value, err := p.value(p.unprefixed(name) != name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if p.more() {
		return fmt.Errorf("%s: unexpected %s after the value", name, quote(p.rest))
	}
	p.raw = append(p.raw, Setting{name, strings.TrimSpace(raw), p.sourceAt(p.line)})
	return p.add(name, value, p.line)
}

// name takes a name and the blanks after it.
func (p *confParser) name() string {
	after := strings.TrimLeftFunc(p.rest, func(r rune) bool { return !notNameRune(r) })
	name := p.rest[:len(p.rest)-len(after)]
	p.rest = strings.TrimLeftFunc(after, isBlank)
	return name
}

// value takes what follows the equals sign. A line pasted from a shell script
// has the shell's rule that a blank ends the value.
func (p *confParser) value(shell bool) (string, error) {
	trimmed := strings.TrimLeftFunc(p.rest, isBlank)
	switch {
	case strings.HasPrefix(trimmed, "="):
		return "", errors.New("two equals signs; quote a value that starts with one")
	case trimmed == "", trimmed != p.rest && startsComment(trimmed):
		p.rest = trimmed
		return "", nil
	case shell, trimmed[0] == '"', trimmed[0] == '\'':
		p.rest = trimmed
		return p.word()
	}
	end := len(trimmed)
	for i, r := range trimmed {
		if isBlank(r) && startsComment(trimmed[i+utf8.RuneLen(r):]) {
			end = i
			break
		}
	}
	p.rest = trimmed[end:]
	return bare(strings.TrimRightFunc(trimmed[:end], isBlank))
}

// word takes a quoted text, or else the text up to the next blank.
func (p *confParser) word() (string, error) {
	if p.rest[0] == '"' || p.rest[0] == '\'' {
		text, rest, closed := strings.Cut(p.rest[1:], p.rest[:1])
		if !closed {
			return "", fmt.Errorf("the quote %c is never closed", p.rest[0])
		}
		p.rest = rest
		return text, nil
	}
	rest := strings.TrimLeftFunc(p.rest, func(r rune) bool { return !isBlank(r) })
	text := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	return bare(text)
}

// bare checks an unquoted value for marks that its author hardly meant as data.
func bare(text string) (string, error) {
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case unicode.Is(unicode.Quotation_Mark, first):
		return "", fmt.Errorf("%s starts with a typographic quote; use \" or '", quote(text))
	case strings.HasSuffix(text, `"`) && strings.Count(text, `"`)%2 == 1:
		return "", errors.New(`the quote " is never opened`)
	case strings.HasSuffix(text, `\`):
		return "", errors.New("a backslash does not continue a line; quote a value that ends in one")
	case strings.HasSuffix(text, ";"):
		return "", errors.New("a line needs no semicolon; quote a value that ends in one")
	}
	return text, nil
}

// options takes a line such as "--mca btl sm,self -x PATH".
func (p *confParser) options() error {
	for p.more() {
		option, err := p.word()
		if err != nil {
			return err
		}
		switch option {
		case "-mca", "--mca", "-gmca", "--gmca":
			err = p.mcaOption()
		case "-x", "--x":
			err = p.exportOption()
		default:
			err = fmt.Errorf("want --mca NAME VALUE or -x VARIABLE, found %s", quote(option))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *confParser) mcaOption() error {
	var pair [2]string
	for i := range pair {
		if !p.more() || strings.HasPrefix(p.rest, "--") {
			return errors.New("--mca needs a name and a value")
		}
		var err error
		if pair[i], err = p.word(); err != nil {
			return err
		}
	}
	return p.add(pair[0], pair[1], p.line)
}

func (p *confParser) exportOption() error {
	if !p.more() || p.rest[0] == '-' || notNameRune(rune(p.rest[0])) {
		return errors.New("-x needs the name of a variable")
	}
	variable := p.name()
	rest, assigns := strings.CutPrefix(p.rest, "=")
	if !assigns {
		return nil // A launcher passes on its whole environment anyway.
	}
	var value string
	if p.rest = rest; p.more() && !isOption(p.rest) {
		var err error
		if value, err = p.word(); err != nil {
			return err
		}
	}
	if p.unprefixed(variable) != variable {
		return p.add(variable, value, p.line)
	}
	p.exports = append(p.exports, Setting{variable, value, p.sourceAt(p.line)})
	return nil
}

func isOption(s string) bool {
	return strings.HasPrefix(s, "-x ") || strings.HasPrefix(s, "-mca ") || strings.HasPrefix(s, "--mca ")
}

// QuoteValue returns a value in the form that reads back from a parameter file.
// It reports false for a value that the syntax cannot hold, which is one with a
// control character, or one that needs quotes and has both kinds.
func QuoteValue(text string) (string, bool) {
	for _, quote := range []string{"", `"`, "'"} {
		d := newDocument("", FromFile, DefaultPrefix)
		err := parseConf(d, "a = "+quote+text+quote)
		if err == nil && len(d.settings) == 1 && d.settings[0].Text == text {
			return quote + text + quote, true
		}
	}
	return "", false
}
