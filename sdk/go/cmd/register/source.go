package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"saltern/salt/internal/names"
)

type module struct {
	positions *token.FileSet
	// By the name of their world.
	functions map[string][]function
	// Where each of driverFunctions is.
	driver map[string]token.Position
	// The directives that were read; any other is a mistake.
	understood map[*ast.Comment]bool
}

type function struct {
	goName, name, doc string
	isQuery           bool
	parameters        []parameter
}

type parameter struct {
	name, doc string
	// A Go expression.
	fallback string
}

const directivePrefix = "//salt:"

// What each kind of driver needs besides its operations. Any may have Disconnect.
var driverFunctions = map[string][]string{
	"proxy":    {"Connect", "Ping", "Grains"},
	"resource": {"Connect", "Ping", "Grains", "Discover"},
	"cloud":    {"Connect"},
}

func isDriver(world string) bool { return driverFunctions[world] != nil }

func read(paths []string) *module {
	m := &module{token.NewFileSet(), map[string][]function{}, map[string]token.Position{}, map[*ast.Comment]bool{}}
	for _, path := range paths {
		file, err := parser.ParseFile(m.positions, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			fail("%v", err)
		}
		m.readFile(file)
	}
	drivers := slices.DeleteFunc(m.worlds(), func(world string) bool { return !isDriver(world) })
	switch {
	case len(m.functions) == 0:
		fail("the module has no exported function\nhint: a Salt function's name in Go starts with a capital")
	case len(drivers) > 1:
		fail("a module cannot be both a %s and a %s", drivers[0], drivers[1])
	case len(drivers) == 1:
		m.require(drivers[0])
	}
	return m
}

func (m *module) require(world string) {
	for _, name := range driverFunctions[world] {
		if _, found := m.driver[name]; !found {
			fail("a %s module needs the function %s", world, name)
		}
	}
}

func (m *module) failAt(node ast.Node, format string, arguments ...any) {
	fail("%s: "+format, append([]any{m.positions.Position(node.Pos())}, arguments...)...)
}

func (m *module) readFile(file *ast.File) {
	if file.Name.Name == "main" {
		m.failAt(file.Name, "a module is a package that salt-extend imports\nhint: write `package module`")
	}
	var header []*ast.CommentGroup
	for _, group := range file.Comments {
		if group.Pos() < file.Package {
			header = append(header, group)
		}
	}
	kind := m.directive("kind", header...)
	if kind != "" && kind != "runner" && !isDriver(kind) {
		m.failAt(file, "//salt:kind is one of runner, proxy, resource and cloud\nhint: execution and state functions need none")
	}
	if _, known := m.functions[kind]; isDriver(kind) && !known {
		m.functions[kind] = nil
	}
	for _, declaration := range file.Decls {
		if source, ok := declaration.(*ast.FuncDecl); ok && source.Recv == nil && source.Name.IsExported() {
			m.readFunction(file, source, kind)
		}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, directivePrefix) && !m.understood[comment] {
				m.failAt(comment, "%s means nothing here", strings.Fields(comment.Text)[0])
			}
		}
	}
}

func (m *module) readFunction(file *ast.File, source *ast.FuncDecl, kind string) {
	f := function{goName: source.Name.Name, doc: documentation(source.Name.Name, source.Doc)}
	if isDriver(kind) && (f.goName == "Disconnect" || slices.Contains(driverFunctions[kind], f.goName)) {
		m.driver[f.goName] = m.positions.Position(source.Pos())
		return
	}
	if isDriver(kind) && kind != "cloud" {
		f.name = m.directive("query", source.Doc)
		if f.isQuery = f.name != ""; !f.isQuery {
			f.name = m.directive("operation", source.Doc)
		}
		if !strings.Contains(f.name, ".") {
			m.failAt(source, "%s needs its full Salt name\n"+
				"hint: write `//salt:operation pkg.install` above it, or `//salt:query` if it only looks", f.goName)
		}
	} else {
		f.name = cmp.Or(m.directive("name", source.Doc), names.Snake(f.goName))
		f.isQuery = kind == "cloud" && m.hasMark("query", source.Doc)
	}
	if source.Type.TypeParams != nil {
		m.failAt(source, "a Salt function cannot be generic")
	}
	world := cmp.Or(kind, "execution")
	if m.returnsOutcome(file, source) {
		world = "state"
	}
	if slices.ContainsFunc(m.functions[world], func(other function) bool { return other.name == f.name }) {
		m.failAt(source, "there is already a function '%s'", f.name)
	}
	f.parameters = m.readParameters(file, source.Type.Params)
	m.functions[world] = append(m.functions[world], f)
}

// returnsOutcome also refuses results that the SDK would have to drop.
func (m *module) returnsOutcome(file *ast.File, source *ast.FuncDecl) bool {
	var results []ast.Expr
	if source.Type.Results != nil {
		for _, field := range source.Type.Results.List {
			results = append(results, slices.Repeat([]ast.Expr{field.Type}, max(1, len(field.Names)))...)
		}
	}
	if len(results) > 0 && isName(results[len(results)-1], "error") {
		results = results[:len(results)-1]
	}
	if len(results) == 0 {
		return false
	}
	if len(results) > 1 || isName(results[0], "error") {
		m.failAt(source.Type.Results, "a Salt function returns a value, an error, or a value and an error")
	}
	sdk := "salt"
	for _, imported := range file.Imports {
		if imported.Path.Value == `"saltern/salt"` && imported.Name != nil {
			sdk = imported.Name.Name
		}
	}
	isOutcome := func(result ast.Expr) bool {
		selector, ok := result.(*ast.SelectorExpr)
		return ok && isName(selector.X, sdk) && selector.Sel.Name == "Outcome" || sdk == "." && isName(result, "Outcome")
	}
	if pointer, ok := results[0].(*ast.StarExpr); ok && isOutcome(pointer.X) {
		m.failAt(pointer, "a state function returns salt.Outcome, not a pointer to one")
	}
	return isOutcome(results[0])
}

// The parser gives a parameter no comments, so they are found by position: above it, or after it on its line.
func (m *module) readParameters(file *ast.File, list *ast.FieldList) (parameters []parameter) {
	var idents []*ast.Ident
	for _, field := range list.List {
		if len(field.Names) == 0 || slices.ContainsFunc(field.Names, func(name *ast.Ident) bool { return name.Name == "_" }) {
			m.failAt(field, "a Salt function's parameter needs a name")
		}
		idents = append(idents, field.Names...)
	}
	comments := make([][]*ast.CommentGroup, len(idents))
	for _, group := range file.Comments {
		if group.Pos() < list.Opening || group.Pos() > list.Closing {
			continue
		}
		owner, _ := slices.BinarySearchFunc(idents, group.Pos(), func(name *ast.Ident, at token.Pos) int {
			return cmp.Compare(name.Pos(), at)
		})
		if owner > 0 && m.positions.Position(idents[owner-1].Pos()).Line == m.positions.Position(group.Pos()).Line {
			owner--
		}
		if owner < len(idents) {
			comments[owner] = append(comments[owner], group)
		}
	}
	for at, ident := range idents {
		fallback := cmp.Or(m.directive("default", comments[at]...), "nil")
		if expression, err := parser.ParseExpr(fallback); err != nil || !isLiteral(expression) {
			m.failAt(ident, "the default of %s is not a Go literal\n"+
				`hint: write it as "text", 3, true or []string{"a", "b"}`, ident.Name)
		}
		parameters = append(parameters, parameter{names.Snake(ident.Name), documentation("", comments[at]...), fallback})
	}
	return parameters
}

// directive gives what follows the first //salt:NAME, or nothing.
func (m *module) directive(name string, groups ...*ast.CommentGroup) string {
	for _, group := range groups {
		if group == nil {
			continue
		}
		for _, comment := range group.List {
			if text, found := strings.CutPrefix(comment.Text, directivePrefix+name+" "); found {
				m.understood[comment] = true
				return strings.TrimSpace(text)
			}
		}
	}
	return ""
}

// hasMark looks for a //salt:NAME that stands alone.
func (m *module) hasMark(name string, group *ast.CommentGroup) bool {
	if group == nil {
		return false
	}
	for _, comment := range group.List {
		if strings.TrimSpace(comment.Text) == directivePrefix+name {
			m.understood[comment] = true
			return true
		}
	}
	return false
}

// documentation turns "Hello greets someone." into "Greets someone.", since Salt's users do not see Go's name.
func documentation(goName string, groups ...*ast.CommentGroup) string {
	var text string
	for _, group := range groups {
		text += group.Text()
	}
	text = strings.TrimSpace(text)
	if rest, found := strings.CutPrefix(text, goName+" "); found {
		first, size := utf8.DecodeRuneInString(rest)
		return string(unicode.ToUpper(first)) + rest[size:]
	}
	return text
}

func isName(expression ast.Expr, names ...string) bool {
	ident, ok := expression.(*ast.Ident)
	return ok && slices.Contains(names, ident.Name)
}

func isLiteral(expression ast.Expr) bool {
	switch e := expression.(type) {
	case *ast.BasicLit:
		return e.Kind != token.IMAG
	case *ast.UnaryExpr:
		return e.Op == token.SUB && isLiteral(e.X)
	case *ast.KeyValueExpr:
		return isLiteral(e.Key) && isLiteral(e.Value)
	case *ast.CompositeLit:
		return !slices.ContainsFunc(e.Elts, func(item ast.Expr) bool { return !isLiteral(item) })
	}
	return isName(expression, "nil", "true", "false")
}
