// Package core is the one pipeline that every effect goes through:
//
//	describe, decide, prepare, confirm, recheck, record intent, execute, record outcome
//
// It knows no particular operation, model server or front end.
package core

import (
	"localagent/core/internal/permit"
	"localagent/policy"
)

// Permit is what code needs in order to write, spawn or connect. Only the
// pipeline makes one, and it is void once its operation returns.
type Permit = permit.Permit

// OverProject widens the permit for a command to every path in the project, so
// that what it wrote in a fork can be brought home.
func OverProject(p Permit, command policy.Action) Permit { return permit.OverProject(p, command) }
