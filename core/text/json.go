package text

import (
	"bytes"
	"encoding/json"
)

// JSON is compact, and leaves <, > and & alone: a model would copy their escapes.
func JSON(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
