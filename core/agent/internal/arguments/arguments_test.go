package arguments

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestMaskingArgumentsKeepsThemJSON(t *testing.T) {
	got := Map(`{"old":"a\"key\n","line":3}`, func(text string) string { return strings.ReplaceAll(text, `"key`, "[secret]") })
	if !json.Valid([]byte(got)) || got != `{"line":3,"old":"a[secret]\n"}` {
		t.Error(got)
	}
}
