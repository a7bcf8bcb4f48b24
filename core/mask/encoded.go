package mask

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// Reveals reports whether s holds a known value in a form that takes no effort to
// read back: in any letter case, split by punctuation, or in percent-encoding,
// hexadecimal, Base32 or Base64.
func (m *Masker) Reveals(s string) bool {
	if m == nil {
		return false
	}
	const mostLayers = 5
	var readings []string
	for range mostLayers {
		readings = append(readings, s, bare(s))
		s = unescaped(s)
	}
	revealed := slices.ContainsFunc(readings, func(reading string) bool { return len(m.findKnown(reading)) > 0 })
	m.withIndex(func(x *index) {
		for _, value := range x.values {
			if !revealed && value.original {
				revealed = slices.ContainsFunc(spellings(value.text), func(spelling string) bool {
					return slices.ContainsFunc(readings, func(reading string) bool { return strings.Contains(reading, spelling) })
				})
			}
		}
	})
	return revealed
}

func spellings(value string) []string {
	all := []string{bare(value), hex.EncodeToString([]byte(value))}
	// In a longer text the value can begin at any place in a group of bytes. The
	// digits at either end, which it shares with its neighbours, are left out.
	for lead := range 5 {
		padded := append(make([]byte, lead), value...)
		inner := func(encoded string, bits int) string { return bare(encoded[(8*lead+bits-1)/bits : 8*len(padded)/bits]) }
		all = append(all, inner(base64.StdEncoding.EncodeToString(padded), 6), inner(base32.StdEncoding.EncodeToString(padded), 5))
	}
	return slices.DeleteFunc(all, func(spelling string) bool { return len(spelling) < shortestKnown })
}

// bare keeps the ASCII letters, in lower case, and the digits.
func bare(s string) string {
	kept := make([]byte, 0, len(s))
	for i := range len(s) {
		if isAlnum(s[i]) {
			kept = append(kept, s[i])
		}
	}
	return strings.ToLower(string(kept))
}

// unescaped undoes one layer of percent-encoding, and passes over a stray sign.
func unescaped(s string) string {
	plain := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if decoded, err := hex.DecodeString(s[i+1 : i+3]); err == nil {
				plain, i = append(plain, decoded[0]), i+2
				continue
			}
		}
		plain = append(plain, s[i])
	}
	return string(plain)
}
