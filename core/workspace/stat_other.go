//go:build !linux && !darwin

package workspace

import (
	"io/fs"
	"os"

	"localagent/core/project"
)

const folderFlags = os.O_RDONLY

func giveGroup(string, stat) {}

// A listing on Windows has only sizes and times of modification.
func (s *stat) addSystemFields(fs.FileInfo) {}

func (s stat) traits() project.Traits { return project.Traits{Mode: s.Mode &^ fs.ModeType} }
