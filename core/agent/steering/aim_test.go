package steering

import "testing"

func TestATasksAimIsReadFromItsWords(t *testing.T) {
	for task, want := range map[string]aim{
		"Where is the cache cleared?":                    toAnswer,
		"explain how to add a route":                     toAnswer,
		"Give me the names of the handlers.":             toAnswer,
		"Should the timeout be longer?":                  toAnswer,
		"Is there a lock around it?":                     toAnswer,
		"Why is it slow? Please fix it.":                 toChange,
		"Can you rename total to sum?":                   toChange,
		"In app.ini, set debug to 1":                     toChange,
		"The title should be in capitals.":               toChange,
		"Find the typo and correct it":                   toChange,
		"Drop the flag. If you cannot, say why.":         toChange,
		"If nothing uses it, delete it.":                 toChangeIf,
		"Make sure that the port is 80":                  toChangeIf,
		"Show an error when the name is empty.":          unclear,
		"When the list is empty, hide it.":               unclear,
		"where is the port set":                          toAnswer,
		"Could you tidy this up?":                        unclear,
		"Benenne die Funktion um.":                       unclear,
		"Kannst du die Funktion umbenennen?":             unclear,
		"Is it right? Tidy it up.":                       unclear,
		"What is slow here? Optimise it, and keep tabs.": unclear,
		"": unclear,
	} {
		if got := aimOf(task); got != want {
			t.Errorf("%q: aim %d, want %d", task, got, want)
		}
	}
}

func TestOnlyATaskAboutFailingTestsIsSteeredAsARepair(t *testing.T) {
	for task, want := range map[string]bool{
		"make the failing test pass": true, "Fix the broken tests.": true,
		"Fix the latest password bug": false, "why does this test fail?": false, "make a test for Add": false,
	} {
		if aboutFailingTests(task) != want {
			t.Errorf("%q: %t", task, !want)
		}
	}
}

func TestAReasonEitherCallsAChangeOffOrAmendsIt(t *testing.T) {
	for reason, want := range map[string]bool{
		"Don't touch this file.": true, "I'll do it myself": true, "STOP": true, "leave it as it is": true,
		"keep the minus sign": false, "don't change the comment": false, "leave the imports, and use a map": false, "stop the timer first": false,
		"leave it as an int": false, "No, leave this file alone. It is generated.": true,
	} {
		if callsOff(reason) != want {
			t.Errorf("%q: want %t", reason, want)
		}
	}
}
