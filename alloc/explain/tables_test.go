package explain

import (
	"go/ast"
	"go/parser"
	"go/token"
	"testing"
)

// constantsOf returns the names in the block of a file that declares a type's constants.
func constantsOf(t *testing.T, path, typeName string) (names []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, declaration := range file.Decls {
		block, ok := declaration.(*ast.GenDecl)
		if !ok || block.Tok != token.CONST {
			continue
		}
		if first, ok := block.Specs[0].(*ast.ValueSpec).Type.(*ast.Ident); ok && first.Name == typeName {
			for _, spec := range block.Specs {
				names = append(names, spec.(*ast.ValueSpec).Names[0].Name)
			}
		}
	}
	if len(names) == 0 {
		t.Fatalf("%s declares no %s", path, typeName)
	}
	return names
}

func TestEveryCauseHasARow(t *testing.T) {
	table, taken := causeTable(), map[int]bool{0: true}
	for i, name := range constantsOf(t, "cause.go", "Cause") {
		if i >= len(table) || table[i].name == "" || taken[table[i].precedence] || table[i].precedence > len(table) {
			t.Fatalf("%s needs a row with a name and a precedence of its own", name)
		}
		taken[table[i].precedence] = true
	}
}

func TestEveryActionHasARow(t *testing.T) {
	table := actionTable()
	for i, name := range constantsOf(t, "remedy.go", "Action") {
		if i >= len(table) || table[i].by == 0 {
			t.Errorf("%s has no row", name)
		}
	}
}
