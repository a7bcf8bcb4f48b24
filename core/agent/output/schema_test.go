package output

import (
	"encoding/json"
	"strings"
	"testing"
)

const tree = `{"$schema": "http://json-schema.org/draft-07/schema", "type": "object", "required": ["id"], "additionalProperties": false,
	"properties": {"id": {"type": "integer", "minimum": 1}, "type": {"type": "string"}, "kids": {"type": "array", "items": {"$ref": "#"}}}}`

func TestAnAnswerIsGivenBackExactlyOrRefused(t *testing.T) {
	schema, err := ParseSchema("s.json", []byte("\ufeff"+strings.ReplaceAll(tree, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	for answer, want := range map[string]string{
		`{"kids": [{"id": 2}], "id": 1234567890123456789}`: `{"kids":[{"id":2}],"id":1234567890123456789}`,
		"Here:\n```json\n{\"id\": 1}\n```":                 `{"id":1}`,
		"{\"id\": 1, \"type\": \"```a```\"}":               "{\"id\":1,\"type\":\"```a```\"}",
		`{"id": "1"}`:                                      "", `{"id": 1.5}`: "", `{"id": 1, "kids": [{}]}`: "", `{"id": 1, "more": 1}`: "",
		`{"id": 1} {"id": 2}`: "", `{"id": 1e999}`: "", "It is 1.": "", "": "",
	} {
		if got, err := schema.Check(answer); string(got) != want || (err == nil) != (want != "") {
			t.Errorf("%q: %s, %v", answer, got, err)
		}
	}
}

func TestAnUnusableSchemaIsRefusedWithTheCause(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type": `: "unexpected end", `[]`: "not an object", `{"items": {"type": "text"}}`: `#/items has the unknown type "text"`,
		`{"$ref": "https://schemas.example/a.json"}`: "only references such as", `{"not": {"$ref": "other.json#/a"}}`: "only references such as",
		`{"$ref": "#/$defs/gone"}`: "gone", `{"pattern": "("}`: "pattern", `{"required": "id"}`: "required",
		`{"$schema": "http://json-schema.org/draft-04/schema#"}`: "draft-04", `{"$ref": "#"}`: "circle",
		`{"$defs": {"a b": {"anyOf": [{"$ref": "#/$defs/c"}]}, "c": {"not": {"$ref": "#/$defs/a%20b"}}}}`: "circle",
		strings.Repeat(" ", MaxSchema+1): "256 KiB",
	} {
		if _, err := ParseSchema("s.json", []byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: %v", schema, err)
		}
	}
}

func FuzzWhatPassesIsJSON(f *testing.F) {
	f.Add(tree, "```\n{\"id\": 3}\n```")
	f.Fuzz(func(t *testing.T, given, answer string) {
		schema, err := ParseSchema("s.json", []byte(given))
		if err != nil {
			return
		}
		if got, err := schema.Check(answer); err == nil && !json.Valid(got) {
			t.Errorf("%s", got)
		}
	})
}
