package fabric

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/libfabric"
)

// assertions is C source that compiles only if the mirrors are right.
type assertions struct{ strings.Builder }

func (a *assertions) equal(c string, value any) {
	fmt.Fprintf(a, "_Static_assert((%s) == (%v), %q);\n", c, value, c)
}

// grown lists what release 2 has made longer. None is used in an array.
var grown = []string{"struct fi_domain_attr", "struct fi_cq_err_entry", "struct fi_mr_attr", "struct fi_mr_modify", "((struct fi_mr_modify *)0)->attr"}

func (a *assertions) size(c string, size int64) {
	if slices.Contains(grown, c) {
		a.equal(fmt.Sprintf("sizeof(%s) - %d <= (FI_MAJOR_VERSION == 1 ? 0 : %d)", c, size, growth), 1)
	} else {
		a.equal("sizeof("+c+")", size)
	}
}

func parse(t *testing.T, fset *token.FileSet, name string) *ast.File {
	t.Helper()
	file, err := parser.ParseFile(fset, name, nil, parser.ParseComments)
	require.NoError(t, err)
	return file
}

// TestMirrorsMatchTheHeaders reads the package's own source, so that no
// structure, constant or slot can be added without being checked.
func TestMirrorsMatchTheHeaders(t *testing.T) {
	fset := token.NewFileSet()
	consts, abi, ops := parse(t, fset, "consts.go"), parse(t, fset, "abi.go"), parse(t, fset, "ops.go")
	config := types.Config{Importer: structsOnly{}}
	pkg, err := config.Check("fabric", fset, []*ast.File{consts, abi, ops, parseVersion(t, fset)}, nil)
	require.NoError(t, err)

	var a assertions
	for _, header := range strings.Fields("fabric fi_atomic fi_cm fi_domain fi_endpoint fi_eq fi_errno fi_rma fi_tagged") {
		fmt.Fprintf(&a, "#include <rdma/%s.h>\n", header)
	}
	forValues(consts, func(name string, _ ast.Expr, comment string) {
		cName := regexp.MustCompile(`^FI_\w+`).FindString(comment)
		require.NotEmpty(t, cName, "%s does not name its C constant", name)
		a.equal(cName, pkg.Scope().Lookup(name).(*types.Const).Val().ExactString()+"ULL")
	})
	forValues(ops, func(name string, value ast.Expr, comment string) {
		owner, member, found := strings.Cut(strings.TrimSpace(comment), ".")
		require.True(t, found, "%s does not name its C member", name)
		var want string
		if op, ok := value.(*ast.UnaryExpr); ok {
			want = "8*" + op.X.(*ast.CompositeLit).Elts[2].(*ast.BasicLit).Value
		} else {
			want = value.(*ast.CompositeLit).Elts[0].(*ast.BasicLit).Value
		}
		a.equal(fmt.Sprintf("offsetof(struct %s, %s)", owner, member), want)
	})
	for name := range abi.Scope.Objects {
		st := pkg.Scope().Lookup(name).Type().Underlying().(*types.Struct)
		for i, cName := range tag(t, st, 0) {
			a.size("struct "+cName, sizes.Sizeof(st))
			a.members(t, st, cName, i)
		}
	}
	require.Greater(t, strings.Count(a.String(), "\n"), 700)

	// Each run of the tests takes the headers of its own major release.
	major, flags := 1, []string{"-w"} // Release 2 warns of the constants that it deprecates.
	if libfabric.Path() != "" {
		major, flags = 2, append(flags, "-I"+testenv.Installed(t, "libfabric-headers"))
	}
	a.equal(fmt.Sprintf("FI_MAJOR_VERSION >= %d", major), 1)
	source := filepath.Join(t.TempDir(), "mirrors.c")
	require.NoError(t, os.WriteFile(source, []byte(a.String()), 0o600))
	libfabric.Compile(t, append(flags, source)...)
}

var sizes = types.SizesFor("gc", "amd64")

func (a *assertions) members(t *testing.T, st *types.Struct, cName string, variant int) {
	t.Helper()
	var fields []*types.Var
	for f := range st.Fields() {
		fields = append(fields, f)
	}
	for i, offset := range sizes.Offsetsof(fields) {
		switch f := fields[i]; {
		case i == 0:
		case f.Embedded():
			require.Zero(t, offset)
			a.members(t, f.Type().Underlying().(*types.Struct), cName, variant)
		default:
			member := tag(t, st, i)[variant]
			a.equal(fmt.Sprintf("offsetof(struct %s, %s)", cName, member), offset)
			a.size(fmt.Sprintf("((struct %s *)0)->%s", cName, member), sizes.Sizeof(f.Type()))
		}
	}
}

func tag(t *testing.T, st *types.Struct, field int) []string {
	t.Helper()
	names := reflect.StructTag(st.Tag(field)).Get("c")
	require.NotEmpty(t, names, "%s has no C name", st.Field(field))
	return strings.Split(names, ",")
}

func forValues(file *ast.File, f func(name string, value ast.Expr, comment string)) {
	ast.Inspect(file, func(n ast.Node) bool {
		if spec, ok := n.(*ast.ValueSpec); ok {
			f(spec.Names[0].Name, spec.Values[0], spec.Comment.Text())
		}
		return true
	})
}

// parseVersion declares the one type that the mirrors take from another file.
func parseVersion(t *testing.T, fset *token.FileSet) *ast.File {
	t.Helper()
	file, err := parser.ParseFile(fset, "", "package fabric; type Version "+reflect.TypeFor[Version]().Kind().String(), 0)
	require.NoError(t, err)
	return file
}

// structsOnly imports the package structs, with its marker of no size.
type structsOnly struct{}

func (structsOnly) Import(path string) (*types.Package, error) {
	if path != "structs" {
		return nil, fmt.Errorf("unexpected import %s", strconv.Quote(path))
	}
	pkg := types.NewPackage(path, path)
	name := types.NewTypeName(token.NoPos, pkg, "HostLayout", nil)
	types.NewNamed(name, types.NewStruct(nil, nil), nil)
	pkg.Scope().Insert(name)
	pkg.MarkComplete()
	return pkg, nil
}
