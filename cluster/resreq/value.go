package resreq

import (
	"strconv"

	"github.com/whypend/whypend/cluster/units"
)

// A Value is what a host has under a name. The zero Value is missing.
type Value struct {
	Kind   ValueKind
	Number float64 // bytes, for a Size
	Text   string
}

// A ValueKind says which of a Value's fields count.
type ValueKind uint8

// The kinds of Value. True is the Number 1.
const (
	Missing ValueKind = iota
	Number
	Text
	Size
)

// NumberValue returns a count, or any other plain number.
func NumberValue(n float64) Value { return Value{Kind: Number, Number: n} }

// TextValue returns a word, such as a model's name.
func TextValue(text string) Value { return Value{Kind: Text, Text: text} }

// SizeValue returns an amount of bytes.
func SizeValue(bytes int64) Value { return Value{Kind: Size, Number: float64(bytes)} }

// String prints the value exactly; a missing one is empty.
func (v Value) String() string {
	switch v.Kind {
	case Number:
		return strconv.FormatFloat(v.Number, 'f', -1, 64)
	case Size:
		return units.Size(int64(v.Number))
	}
	return v.Text
}

// numeral reads 2, -0.5 or 64G. Anything else gives a missing Value.
func numeral(text string) Value {
	sign := 1.0
	if text != "" && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if isDecimal(text) {
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return NumberValue(sign * n)
		}
	} else if text != "" && (isDigit(text[0]) || text[0] == '.') && units.HasSizeUnit(text) {
		if bytes, err := units.ParseSize(text, 0); err == nil {
			return Value{Kind: Size, Number: sign * float64(bytes)}
		}
	}
	return Value{}
}

func isDecimal(text string) bool {
	points := 0
	for i := range len(text) {
		if text[i] == '.' {
			points++
		} else if !isDigit(text[i]) {
			return false
		}
	}
	return points <= 1 && len(text) > points
}

// in returns the value as an operand: a size counts units, and text that is
// no numeral is true.
func (v Value) in(unit float64) float64 {
	if v.Kind == Text {
		text := v.Text
		if v = numeral(text); v.Kind == Missing {
			return truth(text != "")
		}
	}
	if v.Kind == Size {
		return v.Number / unit
	}
	return v.Number
}
