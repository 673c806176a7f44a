package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/whypend/whypend/"

// A layer is a package, with those below its folder unless they have a row of their own.
type layer struct {
	folder  string
	imports []string // the layers that it may import, beside its own
	core    bool     // see TestTheCoreIsIsolated
}

func layers() []layer {
	const (
		avail    = "alloc/internal/avail"
		request  = "alloc/internal/request"
		rule     = "alloc/internal/rule"
		shortcut = "alloc/internal/shortcut"
		index    = "alloc/internal/index"
		forecast = "alloc/internal/forecast"
	)
	base := func(more ...string) []string { return append(more, "arena", "trace", "cluster", "alloc/pool") }
	core := func(more ...string) []string {
		return base(append(more, "alloc", "alloc/sched", "alloc/sim", "alloc/explain", "alloc/study")...)
	}
	return []layer{
		{"arena", nil, true},
		{"trace", []string{"arena"}, true},
		{"cluster", nil, true},
		{"alloc/pool", nil, true},
		{shortcut, nil, true},
		{avail, []string{"cluster"}, true},
		{request, []string{"cluster", "trace", avail}, true},
		{rule, []string{"cluster", "trace", avail, request}, true},
		{index, []string{"cluster", avail, request, shortcut}, true},
		{"alloc", base(avail, request, rule, shortcut, index), true},
		{"alloc/sched", base("alloc", request, rule, shortcut), true},
		{"alloc/sim", base("alloc", "alloc/sched"), true},
		{forecast, base("alloc", "alloc/sched", "alloc/sim"), true},
		{"alloc/explain", base("alloc", "alloc/sched", "alloc/sim", forecast), true},
		{"alloc/study", base("alloc", "alloc/sched", "alloc/sim", forecast, "alloc/explain"), true},
		{"scenarios", []string{"cluster"}, false},
		{"render", core("scenarios"), false},
		{"repl", core("scenarios", "render"), false},
		{"cmd", []string{"repl"}, false},
	}
}

func layerOf(path string) (found layer) {
	for _, l := range layers() {
		if (path == l.folder || strings.HasPrefix(path, l.folder+"/")) && len(l.folder) > len(found.folder) {
			found = l
		}
	}
	return found
}

// eachSource calls check with every Go file that is no test, and its layer.
func eachSource(t *testing.T, check func(path string, l layer, file *ast.File)) {
	t.Helper()
	const root = "../.."
	files := 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		path = strings.TrimPrefix(filepath.ToSlash(path), root+"/")
		l := layerOf(filepath.Dir(path))
		if files++; l.folder == "" {
			t.Errorf("%s is in no layer", path)
		}
		check(path, l, file)
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("%d files read: %v", files, err)
	}
}

func TestImportsPointDown(t *testing.T) {
	eachSource(t, func(path string, l layer, file *ast.File) {
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if other := layerOf(imported).folder; ours && other != l.folder && !slices.Contains(l.imports, other) {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	})
}

// The core has no files, printing, logging, processes, environment, global
// variables or wall clock, so that another program can embed it.
func TestTheCoreIsIsolated(t *testing.T) {
	outside := []string{"os", "io/fs", "io/ioutil", "path/filepath", "log", "net", "syscall", "unsafe", "embed", "time", "math/rand", "crypto/rand"}
	eachSource(t, func(path string, l layer, file *ast.File) {
		if !l.core {
			return
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			banned := slices.ContainsFunc(outside, func(name string) bool { return imported == name || strings.HasPrefix(imported, name+"/") })
			if banned && (imported != "time" || l.folder != "alloc/pool") {
				t.Errorf("%s imports %s", path, imported)
			}
		}
		for _, declaration := range file.Decls {
			if general, ok := declaration.(*ast.GenDecl); ok && general.Tok == token.VAR {
				t.Errorf("%s has a package-level variable", path)
			}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if call, ok := node.(*ast.CallExpr); ok && prints(call.Fun) {
				t.Errorf("%s prints", path)
			}
			return true
		})
	})
}

func prints(function ast.Expr) bool {
	switch f := function.(type) {
	case *ast.Ident:
		return f.Name == "print" || f.Name == "println"
	case *ast.SelectorExpr:
		from, ok := f.X.(*ast.Ident)
		return ok && from.Name == "fmt" && strings.HasPrefix(f.Sel.Name, "Print")
	}
	return false
}
