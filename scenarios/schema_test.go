package scenarios

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/whypend/whypend/scenarios/source"
)

var update = flag.Bool("update", false, "rewrite docs/scenario.schema.json")

var resolvedSchema = sync.OnceValues(func() (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(Schema(), &schema); err != nil {
		return nil, err
	}
	return schema.Resolve(nil)
})

func validate(t *testing.T, text []byte) error {
	t.Helper()
	schema, err := resolvedSchema()
	if err != nil {
		t.Fatal(err)
	}
	var document any
	if err := yaml.Load(text, &document); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(document)
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	const path = "../docs/scenario.schema.json"
	if *update {
		if err := os.WriteFile(path, Schema(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if published, err := os.ReadFile(path); err != nil || !bytes.Equal(published, Schema()) {
		t.Errorf("%s is out of date (%v); run go test ./scenarios -update", path, err)
	}
}

func TestManualNamesEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../docs/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	var walk func(schema *jsonschema.Schema)
	walk = func(schema *jsonschema.Schema) {
		if schema == nil {
			return
		}
		for name, property := range schema.Properties {
			if !strings.Contains(string(manual), "`"+name+"`") {
				t.Errorf("docs/scenarios.md does not name the key %s", name)
			}
			walk(property)
		}
		for _, inner := range append(schema.AnyOf, schema.Items, schema.AdditionalProperties) {
			walk(inner)
		}
	}
	walk(documentKeys.schema())
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	accepted := map[string]bool{
		`{hosts: [{name: n1, slots: "8", attrs: {ib: true}}]}`:                    true,
		`{limits: [{name: l, per: [user, host], user: ana, max: {time: 1h}}]}`:    true,
		`{jobs: [{after: ["ok:1"], hold: null, queue: [a, b]}], "$schema": here}`: true,
		`{version: 2}`:                    false,
		`{host: []}`:                      false,
		`{hosts: {name: n1}}`:             false,
		`{hosts: [{slots: 1}]}`:           false,
		`{hosts: [{name: n, gpu: [1]}]}`:  false,
		`{policy: {order: random}}`:       false,
		`{jobs: [{slot: 1}]}`:             false,
		`{jobs: [{hold: maybe}]}`:         false,
		`{limits: [{name: l, per: day}]}`: false,
		`{workload: {count: 1}}`:          false,
	}
	for _, name := range exampleNames() {
		file, _ := readExample(name)
		accepted[string(file.Text)] = true
	}
	for text, want := range accepted {
		_, loadErr := readScenario(source.File{Name: "s.yaml", Text: []byte(text)}, nil, nil)
		if schemaErr := validate(t, []byte(text)); (loadErr == nil) != want || (schemaErr == nil) != want {
			t.Errorf("%s: want accepted=%v; loader: %v; schema: %v", text, want, loadErr, schemaErr)
		}
	}
}
