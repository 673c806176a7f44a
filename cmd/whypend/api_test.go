package main

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var release = flag.Bool("release", false, "add today's exported names to the list of released ones")

// releasedAPI has a line for each exported name of every release. It may only grow.
const releasedAPI = "testdata/api.list"

func TestTheReleasedAPIIsStillThere(t *testing.T) {
	today := exportedAPI(t)
	text, err := os.ReadFile(releasedAPI)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if _, found := slices.BinarySearch(today, line); !found {
			t.Errorf("gone or changed: %s", line)
		}
	}
	if *release && !t.Failed() {
		if err := os.WriteFile(releasedAPI, []byte(strings.Join(today, "")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// exportedAPI returns a line for each exported name, field and method, sorted.
func exportedAPI(t *testing.T) (lines []string) {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, module+"...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages do not load: %v", err)
	}
	for _, p := range loaded {
		if p.Name == "main" || strings.Contains(p.PkgPath, "/internal") {
			continue
		}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				for _, fact := range factsOf(object) {
					lines = append(lines, strings.TrimPrefix(p.PkgPath, module)+"."+name+fact+"\n")
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// factsOf returns all that a program which uses an object can depend on.
func factsOf(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf(" const %s = %s", spell(object.Type()), object.Val().ExactString())}
	case *types.TypeName:
		return factsOfType(object.Type())
	}
	return []string{" " + spell(object.Type())}
}

func factsOfType(named types.Type) (facts []string) {
	fields, isStruct := named.Underlying().(*types.Struct)
	if !isStruct {
		facts = append(facts, " type "+spell(named.Underlying()))
	} else {
		facts = append(facts, " struct")
		for field := range fields.Fields() {
			if field.Exported() {
				facts = append(facts, "."+field.Name()+" "+spell(field.Type()))
			}
		}
		if types.Comparable(named) {
			facts = append(facts, " comparable")
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if method.Obj().Exported() {
			facts = append(facts, "."+method.Obj().Name()+" "+spell(method.Type()))
		}
	}
	return facts
}

// spell leaves out the names of parameters, which callers cannot depend on.
func spell(t types.Type) string {
	signature, isFunc := t.(*types.Signature)
	if !isFunc {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) string {
		var words []string
		for v := range tuple.Variables() {
			words = append(words, spell(v.Type()))
		}
		return strings.Join(words, ", ")
	}
	params := list(signature.Params())
	if signature.Variadic() {
		params += "..."
	}
	return "func(" + params + ") (" + list(signature.Results()) + ")"
}
