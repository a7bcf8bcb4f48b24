package workspace

import (
	"os"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

// makeLink makes a junction where a symbolic link needs a privilege that the user lacks.
func makeLink(destination, at string) error {
	if os.Symlink(destination, at) == nil {
		return nil
	}
	if err := os.Mkdir(at, 0o700); err != nil {
		return err
	}
	folder, err := winio.OpenForBackup(at, windows.GENERIC_WRITE, 0, windows.OPEN_EXISTING)
	if err != nil {
		return err
	}
	defer folder.Close()
	point := winio.EncodeReparsePoint(&winio.ReparsePoint{Target: destination, IsMountPoint: true})
	var returned uint32
	return windows.DeviceIoControl(windows.Handle(folder.Fd()), windows.FSCTL_SET_REPARSE_POINT, &point[0], uint32(len(point)), nil, 0, &returned, nil)
}
