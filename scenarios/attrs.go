package scenarios

import (
	"encoding/binary"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
)

var attrsCodec = codec[[]cluster.Attr]{
	read: readAttrs,
	write: func(_ *writer, attrs []cluster.Attr) value {
		entries := make([]value, len(attrs))
		for i, attr := range attrs {
			entries[i] = spellAttr(attr.Value).under(attr.Name)
		}
		return collection(mapKind, entries)
	},
	schema: func() *jsonschema.Schema {
		return mapSchema(anyOf(scalarSchema(), flagSchema(), plainTextKeys.schema()))
	},
}

// plainTextKeys spell text that would otherwise read as a number or a size.
var plainTextKeys = newTable("attribute", "",
	field("text", "The attribute's value, taken as text whatever it looks like.", nameCodec, func(text *string) *string { return text }))

// readAttrs shares one slice among hosts whose attributes are equal. Only a map of
// plain scalars is shared, since the signature does not cover nested values.
func readAttrs(r *reader, v *value) ([]cluster.Attr, error) {
	signature, plain := r.signature[:0], v.kind == mapKind
	for i := range v.items {
		entry := &v.items[i]
		signature = append(binary.AppendUvarint(signature, uint64(len(entry.key))), entry.key...)
		signature = append(binary.AppendUvarint(signature, uint64(len(entry.text))), entry.text...)
		plain = plain && entry.isScalar() && !entry.fromCommand
	}
	r.signature = signature
	if attrs, ok := r.attrs[string(signature)]; ok && plain {
		return attrs, nil
	}
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	var attrs []cluster.Attr
	for i := range entries {
		if entries[i].kind == nullKind {
			continue
		}
		attr, err := readAttr(r, &entries[i])
		if err != nil {
			return nil, within(&entries[i], err)
		}
		attrs = append(attrs, attr)
	}
	if plain {
		r.attrs[string(signature)] = attrs
	}
	return attrs, nil
}

func readAttr(r *reader, entry *value) (attr cluster.Attr, err error) {
	if attr.Name, err = parseName(r, entry.key); err != nil {
		return attr, err
	}
	if entry, err = entry.parsed(); err != nil {
		return attr, err
	}
	if entry.kind == mapKind {
		text, err := plainTextKeys.record().read(r, entry)
		attr.Value = resreq.TextValue(text)
		return attr, err
	}
	text, err := nameCodec.read(r, entry)
	attr.Value = attrValue(text)
	return attr, err
}

var decimal = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// attrValue infers an attribute's type from its text, whether or not it was quoted, since
// JSON has to quote a size and people quote numbers.
func attrValue(text string) resreq.Value {
	switch {
	case strings.EqualFold(text, "true"):
		return resreq.NumberValue(1)
	case strings.EqualFold(text, "false"):
		return resreq.NumberValue(0)
	case decimal.MatchString(text):
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return resreq.NumberValue(number)
		}
	case units.HasSizeUnit(text):
		if bytes, err := units.ParseSize(text, 0); err == nil {
			return resreq.SizeValue(bytes)
		}
	}
	return resreq.TextValue(text)
}

func spellAttr(attr resreq.Value) value {
	switch {
	case attr.Kind == resreq.Number && attr.Number == 1:
		return literal("true")
	case attr.Kind == resreq.Number && !math.IsInf(attr.Number, 0):
		return literal(spellDecimal(attr.Number))
	case attr.Kind == resreq.Size && attr.Number == 0:
		return textValue("0K")
	case attr.Kind == resreq.Size:
		return textValue(units.Size(int64(attr.Number)))
	case attr.Kind == resreq.Text && (attr.Text == "" || attrValue(attr.Text) != attr):
		return value{kind: mapKind, items: []value{textValue(attr.Text).under("text")}}
	}
	return textValue(attr.Text)
}
