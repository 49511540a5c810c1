package base

import (
	"errors"
	"math/big"
	"strings"
)

// maxNumberLen bounds the text of a number, so that parsing takes no time.
const maxNumberLen = 64

var (
	errNotNumber = errors.New("not a number")
	errOverflow  = errors.New("out of range")
)

// parseNumber reads a decimal, 0x hexadecimal or leading-zero octal integer
// with an optional binary unit. A decimal fraction is accepted if the result
// is whole.
func parseNumber(text string) (int64, error) {
	if len(text) > maxNumberLen {
		return 0, errNotNumber
	}
	rest, negative := strings.CutPrefix(strings.ToLower(text), "-")
	if !negative {
		rest = strings.TrimPrefix(rest, "+")
	}
	radix, alphabet := 10, "0123456789."
	if hex, ok := strings.CutPrefix(rest, "0x"); ok {
		rest, radix, alphabet = hex, 16, "0123456789abcdef"
	}
	unit := strings.TrimLeft(rest, alphabet)
	whole, fraction, hasPoint := strings.Cut(rest[:len(rest)-len(unit)], ".")
	shift, ok := unitShift(strings.TrimSpace(unit))
	if !ok {
		return 0, errNotNumber
	}
	if radix == 10 && !hasPoint && len(whole) > 1 && whole[0] == '0' {
		if radix = 8; strings.ContainsAny(whole, "89") {
			return 0, errors.New("a leading zero means octal, which has no digits 8 and 9")
		}
	}
	n, ok := new(big.Int).SetString(whole+fraction, radix)
	if !ok {
		return 0, errNotNumber
	}
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(len(fraction))), nil)
	if len(fraction) == 3 && shift == 0 {
		return 0, errors.New("the point may separate thousands or decimals; leave it out")
	}
	if _, rem := n.QuoRem(n.Lsh(n, shift), scale, new(big.Int)); rem.Sign() != 0 {
		return 0, errors.New("not a whole number")
	}
	if negative {
		n.Neg(n)
	}
	if !n.IsInt64() {
		return 0, errOverflow
	}
	return n.Int64(), nil
}

// unitShift gives the power of two that a lower-case unit stands for.
func unitShift(unit string) (uint, bool) {
	if unit == "" || unit == "b" {
		return 0, true
	}
	i := strings.IndexByte("kmgt", unit[0])
	tail := unit[1:]
	return uint(10 * (i + 1)), i >= 0 && (tail == "" || tail == "b" || tail == "i" || tail == "ib")
}
