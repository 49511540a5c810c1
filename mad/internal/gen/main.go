// Command gen turns field/fields.txt into the constants of package field and
// the attribute structs of package mad. It runs in the directory of mad.
package main

import (
	"bytes"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

type layout struct {
	name, size, class, id, doc string
	typed                      bool
	fields                     []field
}

type field struct {
	name, display, format, goType string
	offset, bits                  int
}

func main() {
	files, err := generate(".")
	if err != nil {
		log.Fatal(err)
	}
	for path, src := range files {
		if err := os.WriteFile(path, src, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the source of each generated file under dir, by path.
func generate(dir string) (map[string][]byte, error) {
	text, err := os.ReadFile(filepath.Join(dir, "field", "fields.txt"))
	if err != nil {
		return nil, err
	}
	var layouts []*layout
	for i, line := range strings.Split(string(text), "\n") {
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '\t':
			if err := layouts[len(layouts)-1].add(strings.Fields(line)); err != nil {
				return nil, fmt.Errorf("fields.txt:%d: %w", i+1, err)
			}
		default:
			layouts = append(layouts, parseLayout(line))
		}
	}
	files := map[string][]byte{}
	for name, write := range map[string]func(*bytes.Buffer, []*layout){"field/table_gen.go": writeTable, "attributes_gen.go": writeAttributes} {
		b := bytes.NewBufferString("// Code generated from fields.txt by mad/internal/gen. DO NOT EDIT.\n\n")
		write(b, layouts)
		if files[filepath.Join(dir, name)], err = format.Source(b.Bytes()); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return files, nil
}

func parseLayout(line string) *layout {
	head, doc, _ := strings.Cut(line, " : ")
	head, typed := strings.CutSuffix(head, " struct")
	w := append(strings.Fields(head), "", "")
	return &layout{name: w[0], size: w[1], class: w[2], id: w[3], doc: doc, typed: typed}
}

func (l *layout) add(w []string) error {
	var f field
	if _, err := fmt.Sscan(strings.Join(w, " "), &f.name, &f.display, &f.offset, &f.bits, &f.format); err != nil {
		return err
	}
	if f.display == "=" {
		f.display = f.name
	}
	count := 1
	for _, word := range w[5:] {
		if _, err := fmt.Sscanf(word, "x%d", &count); err != nil {
			f.goType = word
		}
	}
	for i := range count {
		nth := f
		nth.name = strings.ReplaceAll(f.name, "#", strconv.Itoa(i))
		nth.display = strings.ReplaceAll(f.display, "#", strconv.Itoa(i))
		nth.offset += i * f.bits
		l.fields = append(l.fields, nth)
	}
	return nil
}

func writeTable(b *bytes.Buffer, layouts []*layout) {
	b.WriteString("package field\n\n// The fields, each named for its layout.\nconst (\n_ Field = iota\n")
	for _, l := range layouts {
		b.WriteString("\n")
		for _, f := range l.fields {
			fmt.Fprintln(b, l.name+f.name)
		}
	}
	b.WriteString(")\n\n// The layouts.\nconst (\n_ Layout = iota\n")
	for _, l := range layouts {
		fmt.Fprintf(b, "%s // %s\n", l.name, l.doc)
	}
	b.WriteString(")\n\nvar fields = [...]fieldSpec{\n")
	for _, l := range layouts {
		for _, f := range l.fields {
			fmt.Fprintf(b, "%s: {%q, %d, %d, as%s},\n", l.name+f.name, f.display, f.offset, f.bits, strings.ToUpper(f.format[:1])+f.format[1:])
		}
	}
	b.WriteString("}\n\nvar layouts = [...]layoutSpec{\n")
	for _, l := range layouts {
		fmt.Fprintf(b, "%[1]s: {%[1]q, %[2]s, %[1]s%[3]s, %[1]s%[4]s},\n", l.name, l.size, l.fields[0].name, l.fields[len(l.fields)-1].name)
	}
	b.WriteString("}\n")
}

func writeAttributes(b *bytes.Buffer, layouts []*layout) {
	b.WriteString("package mad\n\nimport \"github.com/gomca/gomca/mad/field\"\n\n")
	b.WriteString("// Attribute numbers. Each has its meaning within one class.\nconst (\n")
	for _, l := range layouts {
		if l.id != "" {
			fmt.Fprintf(b, "Attr%s AttrID = %s\n", l.name, l.id)
		}
	}
	b.WriteString(")\n\n// homes gives the class and number of each layout that is an attribute.\nvar homes = [...]home{\n")
	for _, l := range layouts {
		if l.id != "" {
			fmt.Fprintf(b, "field.%[1]s: {Class%[2]s, Attr%[1]s},\n", l.name, l.class)
		}
	}
	b.WriteString("}\n")
	for _, l := range layouts {
		if l.typed {
			writeStruct(b, l)
		}
	}
}

func writeStruct(b *bytes.Buffer, l *layout) {
	var members, visits strings.Builder
	for _, f := range l.fields {
		goType, visit := f.binding()
		fmt.Fprintln(&members, f.name, goType)
		fmt.Fprintf(&visits, visit+"\n", "field."+l.name+f.name, "a."+f.name)
	}
	fmt.Fprintf(b, `
// %[1]s is %[2]s.
type %[1]s struct {
%[3]s}

// Layout returns [field.%[1]s].
func (*%[1]s) Layout() field.Layout { return field.%[1]s }

func (a *%[1]s) visit(c *codec) {
%[4]s}
`, l.name, l.doc, &members, &visits)
}

// binding returns the Go type of a field, and the format of the call that
// moves it to and from the wire.
func (f field) binding() (goType, visit string) {
	visit = "number(c, %s, &%s)"
	switch {
	case f.format == "text":
		goType, visit = "string", "c.text(%s, &%s)"
	case f.bits > 64:
		goType, visit = fmt.Sprintf("[%d]byte", f.bits/8), "c.array(%s, %s[:])"
	case f.bits == 1:
		goType, visit = "bool", "c.flag(%s, &%s)"
	default:
		size := 8
		for size < f.bits {
			size *= 2
		}
		goType = fmt.Sprint("uint", size)
	}
	if f.goType != "" {
		goType = f.goType
	}
	return goType, visit
}
