//go:build !windows

package fence

import "net"

// openKeyring listens as an SSH agent would.
func (s *stage) openKeyring() (closeKeyring func()) {
	listener, err := net.Listen("unix", s.path("a"))
	if err != nil {
		return func() {}
	}
	s.Agent = s.path("a")
	return func() { _ = listener.Close() }
}

func (s stage) reachesKeyring() bool { return reaches("unix", s.Agent) }

// The rest concerns only Windows.

func chores() []chore { return nil }

func writeFence() *mechanism { return nil }

func drives() []string { return nil }

func installedPrograms() []string { return nil }
