package units

import (
	"strconv"
	"strings"
)

// cutDecimal splits off a leading 12, 1.5 or .5. The number is empty if there is none.
func cutDecimal(text string) (number, rest string) {
	end := skipDigits(text, 0)
	if end < len(text) && text[end] == '.' {
		end = skipDigits(text, end+1)
	}
	if text[:end] == "." {
		return "", text
	}
	return text[:end], text[end:]
}

func skipDigits(text string, at int) int {
	for at < len(text) && '0' <= text[at] && text[at] <= '9' {
		at++
	}
	return at
}

func isZero(number string) bool { return number != "" && strings.Trim(number, "0.") == "" }

// scale returns number times unit, rounded down, unless that is over limit.
// It multiplies digit by digit, as a float would be a few bytes out.
func scale(number string, unit, limit int64) (int64, bool) {
	digits, fraction, _ := strings.Cut(number, ".")
	var whole int64
	if digits != "" {
		var err error
		if whole, err = strconv.ParseInt(digits, 10, 64); err != nil || whole > limit/unit {
			return 0, false
		}
	}
	var carry uint64
	for i := len(fraction) - 1; i >= 0; i-- {
		carry = (uint64(fraction[i]-'0')*uint64(unit) + carry) / 10
	}
	total := whole*unit + int64(carry)
	return total, total <= limit
}

func magnitude(n int64) (sign string, size uint64) {
	if n < 0 {
		return "-", -uint64(n)
	}
	return "", uint64(n)
}
