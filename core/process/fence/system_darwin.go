package fence

import (
	"os/exec"
	"slices"

	"golang.org/x/sys/unix"
)

func mechanisms(bool) (candidates []*mechanism, absent []string) {
	const program = "/usr/bin/sandbox-exec"
	return []*mechanism{{
		name: "Seatbelt", program: program, nests: true,
		notes: func(name Name, holds bool) string {
			switch {
			case holds && name == Network:
				return "servers on this machine's loopback can be reached"
			case holds && name == Keyring:
				return "the canary tries an agent's socket, and not the keychain, which is closed by name"
			}
			return ""
		},
		wrap: func(cmd *exec.Cmd, l layout) (func(), error) {
			cmd.Path, cmd.Args = program, slices.Concat([]string{program}, seatbeltArgs(l, l.pinned()), []string{"--", cmd.Path}, cmd.Args[1:])
			return nil, nil
		},
	}}, nil
}

func system() string {
	version, _ := unix.Sysctl("kern.version")
	return version
}

func remedy(string) []string { return nil }
