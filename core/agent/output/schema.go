// Package output checks a model's answer against the JSON schema that a script asked for. It does no I/O.
package output

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
)

// MaxSchema is the largest schema, in bytes.
const MaxSchema = 256 << 10

// Schema is a JSON schema that refers to nothing outside itself.
type Schema struct {
	// JSON is compact, and keeps the order of the keys.
	JSON     json.RawMessage
	resolved *jsonschema.Resolved
}

// ParseSchema reads a schema as an editor saved it. name is for messages.
func ParseSchema(name string, saved []byte) (*Schema, error) {
	if len(saved) > MaxSchema {
		return nil, store.TooLarge(name, MaxSchema)
	}
	schema, err := parse([]byte(text.Plain(saved)))
	if err != nil {
		return nil, fault.New(fault.Usage, "%s is no usable JSON schema: %v.", name, err).
			WithHint(`Use draft 7 or 2020-12, such as {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}`)
	}
	return schema, nil
}

func parse(raw []byte) (*Schema, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, raw); err != nil {
		return nil, err
	}
	var root map[string]any
	if json.Unmarshal(raw, &root) != nil || root == nil {
		return nil, errors.New("it is not an object")
	}
	if err := lint(root); err != nil {
		return nil, err
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw, &schema); err != nil {
		return nil, err
	}
	switch draft := strings.TrimSuffix(schema.Schema, "#"); {
	case strings.HasSuffix(draft, "://json-schema.org/draft-07/schema"):
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	case draft == "", strings.HasSuffix(draft, "://json-schema.org/draft/2020-12/schema"):
		schema.Schema = ""
	default:
		return nil, fmt.Errorf("its $schema is %.80q", schema.Schema)
	}
	resolved, err := schema.Resolve(nil)
	return &Schema{compact.Bytes(), resolved}, err
}

// Check returns an answer's JSON, which may stand in a code block, or what is wrong with it.
func (s *Schema) Check(answer string) (json.RawMessage, error) {
	if parts := strings.Split(answer, "```"); len(parts) == 3 && !json.Valid([]byte(answer)) {
		answer = strings.TrimPrefix(strings.TrimPrefix(parts[1], "json"), "JSON")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(answer)); err != nil {
		return nil, fmt.Errorf("it is not one JSON value: %w", err)
	}
	decoder := json.NewDecoder(strings.NewReader(answer))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	value, err := withNumbers(value)
	if err != nil {
		return nil, err
	}
	if err := s.resolved.Validate(value); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return compact.Bytes(), nil
}

// withNumbers keeps a long integer exact. The validator would take a json.Number for a string.
func withNumbers(value any) (_ any, err error) {
	switch value := value.(type) {
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return whole, nil
		}
		return strconv.ParseFloat(value.String(), 64)
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = withNumbers(value[i])
		}
	case map[string]any:
		for key, item := range value {
			value[key], err = withNumbers(item)
			if err != nil {
				break
			}
		}
	}
	return value, err
}
