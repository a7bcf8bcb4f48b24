package memory

import (
	"fmt"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/fault"
)

const linkedNotes = `[[note]]
id = "a"
text = "Alpha."
about = "The  Ledger" # by hand
links = ["B", "gone"]
[[note]]
id = "b"
text = "Beta."
links = ["c"]
[[note]]
id = "c"
text = "Gamma."
[[note]]
id = "d"
text = "Delta."
about = ["the ledger"]
[[note]]
id = "e"
text = "Expired."
about = ["the ledger"]
links = ["a"]
expires = 2001-01-01
`

func (u user) related(name string) (texts []string) {
	u.Helper()
	for _, note := range u.do("related", args{"name": name}).(Listing).Notes {
		texts = append(texts, note.Text)
	}
	return texts
}

func TestRecallFollowsOneHopInEitherDirection(t *testing.T) {
	u := newUser(t, linkedNotes)
	u.same([]string{"Alpha.", "Beta.", "Delta."}, u.search("alpha"))
	u.same([]string{"Gamma.", "Beta."}, u.search("gamma"))
	u.same([]string{"Gamma.", "Alpha."}, u.related("b"))
	u.same([]string{"Delta.", "Alpha."}, u.related("THE LEDGER"))
	u.put("settings.toml", "follow_links = false")
	u.same([]string{"Alpha."}, u.search("alpha"))
}

func TestAThingThatManyNotesAreAboutIsNotFollowed(t *testing.T) {
	var file strings.Builder
	for i := range maxHopCrowd + 1 {
		fmt.Fprintf(&file, "[[note]]\ntext = 'word%c'\nabout = ['shop']\n", 'a'+i)
	}
	u := newUser(t, file.String())
	u.same(maxHopCrowd+1, len(u.search("worda")))
	u.do("add", args{"text": "One more.", "about": []string{"shop"}})
	u.same([]string{"worda"}, u.search("worda"))
	u.same(maxHopCrowd+2, len(u.related("shop")))
}

func TestALinkIsKeptInTheNarrowerScope(t *testing.T) {
	u := newUser(t, linkedNotes)
	id := u.add("Of this project.", "project")
	u.do("link", args{"id": "c", "other": id})
	u.same(linkedNotes, u.file(personalFile))
	u.same([]string{"Of this project.", "Beta."}, u.related("c"))
	u.do("unlink", args{"id": "c", "other": id})
	u.same([]string(nil), u.related(id))
	_, err := u.Do(t.Context(), "memory.unlink", args{"id": "c", "other": id})
	u.same(true, fault.Is(err, fault.NotFound))

	// A personal note's link never leads to whichever project's note has that id.
	u.do("import", args{"content": "[[note]]\nid = 'gone'\ntext = 'A namesake.'\n"})
	u.same([]string{"Beta.", "Delta."}, u.related("a"))
	u.same([]string(nil), u.related("gone"))
}

func TestLinksFollowANoteThatIsSupersededAndGoWithOneThatIsForgotten(t *testing.T) {
	u := newUser(t, linkedNotes)
	id := u.do("add", args{"text": "Beta, anew.", "supersedes": "b"}).(added).ID
	u.same([]string{"Gamma.", "Alpha."}, u.related(id))
	u.do("forget", args{"id": "c"})
	u.same(false, strings.Contains(u.file(personalFile), `"c"`))
	u.same(true, strings.Contains(u.file(personalFile), `about = "The  Ledger" # by hand`))
}

func TestAnImportsLinksFollowItsNotesToTheirNewIDs(t *testing.T) {
	u := newUser(t, linkedNotes)
	u.do("import", args{"scope": "personal", "content": "[[note]]\nid = 'x'\ntext = 'One.'\nlinks = ['a']\n[[note]]\nid = 'a'\ntext = 'Two.'\n"})
	u.same([]string{"Two."}, u.related("x"))
}

func TestASuggestedLinkDoesNothingUntilItIsAccepted(t *testing.T) {
	u := newUser(t, linkedNotes)
	id := u.add("Of this project.", "project")
	_, err := u.As(core.FromModel).Do(t.Context(), "suggest_link", args{"id": "d", "other": id, "about": []string{"Priya"}})
	u.check(err)
	u.same([]string(nil), u.related(id))
	u.same(true, strings.Contains(u.do("review", args{}).Text(), "d: “Delta.”"))
	u.do("review", args{"accept": []string{"all"}})
	u.same([]string{"Delta."}, u.related(id))
	u.same([]string{"Delta."}, u.related("priya"))
	u.same(6, u.do("list", args{"all": true}).(Listing).Total)
}

func TestARepeatedNoteCannotGainTooManyThings(t *testing.T) {
	u := newUser(t, linkedNotes)
	_, err := u.Do(t.Context(), "memory.add", args{"text": "Delta.", "scope": "personal", "about": strings.Split("abcdefghijklmnop", "")})
	if !fault.Is(err, fault.TooLarge) || !strings.Contains(err.Error(), "merged with the note d.") {
		t.Error(err)
	}
	u.same(linkedNotes, u.file(personalFile))
}

func TestABadLinkIsRefusedWithItsCause(t *testing.T) {
	u := newUser(t, linkedNotes)
	for cause, given := range map[string]args{
		"Name another note": {"id": "a", "about": []string{" "}},
		"link to itself":    {"id": "a", "other": "A"},
		"no note with":      {"id": "a", "other": "z"},
		"limit is 16":       {"id": "a", "about": strings.Split("abcdefghijklmnop", "")},
		"credential":        {"id": "a", "about": []string{"ghp_" + strings.Repeat("aB3d", 9)}},
	} {
		if _, err := u.Do(t.Context(), "memory.link", given); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: %v", given, err)
		}
	}
	u.same(linkedNotes, u.file(personalFile))
}
