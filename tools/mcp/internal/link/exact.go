package link

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// withExactNumbers finds a result's structured content among the bytes that the server sent, and reads it again.
// The library makes every number a float64, which rounds a long id, and keeps no raw form.
func withExactNumbers(rounded any, received []byte) any {
	const tries = 4
	// An event stream may spread one message over several lines of data.
	received = bytes.ReplaceAll(received, []byte("\ndata:"), []byte("\n"))
	for range tries {
		_, received, _ = bytes.Cut(received, []byte(`"structuredContent"`))
		value := bytes.TrimLeft(received, ": \t\r\n")
		var found any
		if json.NewDecoder(bytes.NewReader(value)).Decode(&found) != nil || !reflect.DeepEqual(found, rounded) {
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(value))
		decoder.UseNumber()
		if decoder.Decode(&found) == nil {
			return found
		}
	}
	return rounded
}
