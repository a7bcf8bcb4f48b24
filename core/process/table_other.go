//go:build unix && !linux && !darwin

package process

import "syscall"

// With no table of processes, a tree is its process group.

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func processes() []member { return nil }

func startTime(int) uint64 { return 0 }

func hasEnvironment(int, string) bool { return false }
