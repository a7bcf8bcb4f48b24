package telegram

import (
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"localagent/core"
	"localagent/policy"
)

func FuzzSplitKeepsEveryWordWithinTheLimit(f *testing.F) {
	f.Add("one\ntwo three\n\n\n\n\n\n\n\nfour", uint8(4))
	f.Add(strings.Repeat("a🙂", 9), uint8(0))
	f.Fuzz(func(t *testing.T, content string, extra uint8) {
		content, most := strings.ToValidUTF8(content, ""), 2+int(extra)
		parts := split(content, most)
		for _, part := range parts {
			if len(utf16.Encode([]rune(part))) > most || !utf8.ValidString(part) || strings.TrimSpace(part) == "" {
				t.Errorf("Telegram would refuse %q, at a limit of %d.", part, most)
			}
		}
		visible := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if visible(strings.Join(parts, "")) != visible(content) {
			t.Errorf("%q became %q.", content, parts)
		}
	})
}

func TestWhatWidensAuthorityIsNeverAskedInAChannel(t *testing.T) {
	about := func(kind policy.Kind) core.Request {
		return core.Request{Asked: []core.Decided{{Action: policy.Action{Kind: policy.Write}}, {Action: policy.Action{Kind: kind}}}}
	}
	for kind, want := range map[policy.Kind]bool{
		policy.ProjectApprove: true, policy.PolicyWrite: true, policy.GrantAdd: true, policy.SecretWrite: true, policy.StopRelease: true,
		policy.StateWrite: true, policy.Sandbox: true, policy.Model: true, policy.Command: false, policy.Web: false,
	} {
		if widens(about(kind)) != want {
			t.Errorf("For %s it is not %v.", kind, want)
		}
	}
	lasting := about(policy.Web)
	lasting.Lasting = true
	if !widens(lasting) {
		t.Error("A yes for the whole run can be given.")
	}
}
