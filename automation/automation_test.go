package automation

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/testbed"
)

// The test binary stands in for an app, and for a launcher that hands over to one.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "stay":
		if os.Getenv("SOME_API_KEY") != "" {
			os.Exit(9)
		}
		time.Sleep(time.Minute)
	case "hand-over":
		_ = exec.Command(os.Args[0], "stay").Start()
	default:
		m.Run()
	}
}

func withEntries(t *testing.T, entries string) (*core.Session, *testbed.Person) {
	s, person := testbed.Session(t, Operations(), nil)
	if err := s.Data.Write(personalFile, []byte(entries)); err != nil {
		t.Fatal(err)
	}
	return s, person
}

func TestAProgramIsShownStartedWithoutCredentialsAndVerified(t *testing.T) {
	t.Setenv("SOME_API_KEY", "q7Zr2Lx9Vb4Nc8Tk1Hw6")
	self, _ := os.Executable()
	for _, role := range []string{"stay", "hand-over"} {
		s, person := withEntries(t, fmt.Sprintf("[[action]]\nid = 'app.own'\nrun = ['%s', 'a b', '%s']", self, role))
		result, err := s.Do(t.Context(), "run_automation", runArgs{"app.own"})
		seen, _ := result.(outcome)
		if err != nil || seen.Status != verified || seen.PID == 0 || seen.PID == os.Getpid() {
			t.Fatalf("%s: %+v, %v", role, result, err)
		}
		if running, err := os.FindProcess(seen.PID); err != nil || running.Kill() != nil {
			t.Errorf("%s: process %d did not outlive the operation", role, seen.PID)
		}
		if shown := person.Asked()[0].Preview.Details[1]; !strings.Contains(shown, self) || !strings.HasSuffix(shown, ` "a b" `+role) {
			t.Errorf("the person saw %s", shown)
		}
	}
}

func TestMistakesInTheUsersEntriesAreNamedByLine(t *testing.T) {
	for entry, want := range map[string]string{
		"id = 'app.notepad'\nrun = ['x']":                ":2: The id app.notepad is taken",
		"id = 'notify'\nrun = ['x']":                     ":2: The id notify is taken",
		"id = 'app.*'\nrun = ['x']":                      ":2: \"app.*\" cannot be used",
		"id = 'a'":                                       "exactly one of",
		"id = 'a'\nrun = ['x']\nwebsite = 'https://a.b'": "exactly one of",
		"id = 'a'\nrun = []":                             ":3: run must start",
		"id = 'a'\nrun = ['./x']":                        ":3: run must start",
		"id = 'a'\nfolder = 'notes'":                     ":3: notes is not a whole path",
		"id = 'a'\nwebsite = 'file:///bin/sh'":           "is not a web address",
		"id = 'a'\nwebsite = 'https://a.b/ --flag'":      "is not a web address",
	} {
		s, _ := withEntries(t, "[[action]]\n"+entry)
		if _, err := deskOf(s).personal(); !fault.Is(err, fault.Config) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", entry, err)
		}
	}
}

func TestAnEntryCannotRunWhatLiesInTheProjectOrOpenAFileAsAFolder(t *testing.T) {
	s, person := withEntries(t, "")
	planted := filepath.Join(s.Project.Root, "tool.exe")
	if err := os.WriteFile(planted, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	_ = s.Data.Write(personalFile, fmt.Appendf(nil, "[[action]]\nid = 'a'\nrun = ['%s']\n[[action]]\nid = 'b'\nfolder = '%[1]s'", planted))
	for id, code := range map[string]fault.Code{"a": fault.Denied, "b": fault.NotFound} {
		if _, err := s.Do(t.Context(), "run_automation", runArgs{id}); !fault.Is(err, code) || len(person.Asked()) > 0 {
			t.Errorf("%s: %v", id, err)
		}
	}
}

func TestTextThatTheClipboardCannotHoldIsRefusedUnasked(t *testing.T) {
	s, person := withEntries(t, "")
	for content, code := range map[string]fault.Code{"a\x00b": fault.Invalid, strings.Repeat("a", MaxClipboard+1): fault.TooLarge} {
		if _, err := s.Do(t.Context(), writeID, writeArgs{content}); !fault.Is(err, code) || len(person.Asked()) > 0 {
			t.Errorf("%.10q: %v", content, err)
		}
	}
}

func TestTheRealClipboardOfX11KeepsTextAfterTheWriterHasReturned(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("X11 is for Linux")
	}
	testbed.Program(t, "xclip")
	server := exec.Command(testbed.Program(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset")
	numbers, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Process.Signal(os.Interrupt); _ = server.Wait() })
	var display int
	if _, err := fmt.Fscanln(numbers, &display); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DISPLAY", fmt.Sprintf(":%d", display))
	t.Setenv("WAYLAND_DISPLAY", "")
	s, _ := withEntries(t, "")
	holds := func(want string) {
		t.Helper()
		if result, err := s.Do(t.Context(), readID, struct{}{}); err != nil || result.Text() != want {
			t.Errorf("read %+v, %v", result, err)
		}
	}
	holds("")
	const content = "-o 你好\r\n$(id)\n"
	if result, err := s.Do(t.Context(), writeID, writeArgs{content}); err != nil || result.(outcome).Status != verified {
		t.Fatalf("wrote %+v, %v", result, err)
	}
	holds(content)
}

func TestShorteningCountsAsWindowsDoesAndSplitsNoCharacter(t *testing.T) {
	for whole, want := range map[string]string{"abcd": "abcd", "abcde": "abc…", "ab🙂": "ab🙂", "ab🙂c": "ab…", "éééééé": "ééé…"} {
		if got := truncateUTF16(whole, 4); got != want {
			t.Errorf("%s: got %s", whole, got)
		}
	}
}
