package wire

// outlineSize bounds an outline, in bytes. That of a real message has a few dozen.
const outlineSize = 4 << 10

// outline is the top level of a JSON text, with every object and array inside it emptied.
// It finds the id of a message of any size, wherever that stands.
type outline struct {
	kept []byte
	// size counts all that was added.
	size, depth       int
	inString, escaped bool
}

func (o *outline) add(piece []byte) {
	o.size += len(piece)
	for _, b := range piece {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = b == '\\', b != '"'
		case b == '"':
			o.inString = true
		case b == '{' || b == '[':
			o.depth++
		case b == '}' || b == ']':
			o.depth--
		}
		if min(before, o.depth) <= 1 && len(o.kept) < outlineSize {
			o.kept = append(o.kept, b)
		}
	}
}
