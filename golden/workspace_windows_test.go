package golden

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/windows"
)

// hold opens a file as a database server does, letting others do only what share allows.
func (s *commandStage) hold(name string, share uint32) *os.File {
	path, _ := windows.UTF16PtrFromString(filepath.Join(s.project, name))
	handle, err := windows.CreateFile(path, windows.GENERIC_READ|windows.GENERIC_WRITE, share, nil, windows.OPEN_EXISTING, 0, 0)
	s.check(err)
	file := os.NewFile(uintptr(handle), name)
	s.Cleanup(func() { _ = file.Close() })
	return file
}

func TestFilesThatOtherProgramsHoldDoNotStopACommand(t *testing.T) {
	files := map[string]string{".gitignore": "*.db\n", "shared.db": "1", "closed.db": "1", "code": "1"}
	eachPlace(t, []place{unconfined}, files, func(s *commandStage) {
		shared, closed := s.hold("shared.db", windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE), s.hold("closed.db", 0)
		ran := s.run("write code 2", "write shared.db 22")
		if ran.field("result.lost") != "<nil>" {
			s.Error(ran)
		}
		s.want(1, "change", "undo", ran.field("result.change"), "--yes")
		s.has("code", "2", "shared.db", "22")
		s.check(shared.Close())
		s.undo(ran)
		s.has("code", "1", "shared.db", "1")

		// What could not be copied is named when it changes, and copied once it is free.
		s.script(pauseStep)
		s.says(s.during(testCommand(), func(*os.Process) {
			s.check(closed.Close())
			s.do("write closed.db 22")
		}), "no copy to restore: closed.db")
		s.undo(s.run("remove closed.db"))
		s.has("closed.db", "22")
	})
}
