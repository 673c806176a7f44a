package scenarios

import (
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema returns the JSON Schema of a scenario file. It checks keys, shapes
// and fixed choices; what is inside a piece of text only the loader checks.
func Schema() []byte {
	schema := documentKeys.schema()
	schema.Schema = "https://json-schema.org/draft/2020-12/schema"
	schema.Title = "whypend scenario, version 1"
	text, _ := json.MarshalIndent(schema, "", "  ") // it holds only strings and numbers
	return append(text, '\n')
}

func (t *table[T]) schema() *jsonschema.Schema {
	schema := mapSchema(&jsonschema.Schema{Not: &jsonschema.Schema{}})
	if t.inline != "" {
		schema = mapSchema(scalarSchema())
	}
	schema.Properties, schema.PropertyOrder = map[string]*jsonschema.Schema{}, t.names()
	for _, k := range t.keys {
		property := k.schema()
		property.Description = k.doc
		schema.Properties[k.name] = property
		if k.required {
			schema.Required = append(schema.Required, k.name)
		}
	}
	return schema
}

// A null is a key with no value, which the loader takes as cleared.
func ofTypes(types ...string) *jsonschema.Schema {
	return &jsonschema.Schema{Types: append(types, "null")}
}

func scalarSchema() *jsonschema.Schema { return ofTypes("string", "number") }

func flagSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Enum: []any{true, false, "true", "false", "yes", "no", "on", "off", nil}}
}

func choiceSchema(names []string) *jsonschema.Schema {
	schema := &jsonschema.Schema{}
	for _, name := range names {
		schema.Enum = append(schema.Enum, name)
	}
	schema.Enum = append(schema.Enum, nil)
	return schema
}

func listSchema(item *jsonschema.Schema) *jsonschema.Schema {
	schema := ofTypes("array")
	schema.Items = item
	return schema
}

func mapSchema(entry *jsonschema.Schema) *jsonschema.Schema {
	schema := ofTypes("object")
	schema.AdditionalProperties = entry
	return schema
}

func anyOf(choices ...*jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: choices}
}
