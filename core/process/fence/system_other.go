//go:build !linux && !darwin && !windows

package fence

func mechanisms(bool) ([]*mechanism, []string) {
	return nil, []string{"localagent has no fence for this system"}
}

func system() string { return "" }

func remedy(string) []string { return nil }
