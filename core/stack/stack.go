// Package stack spares a goroutine that is known to go deep the cost of growing step by step.
package stack

// Grow has the stack copied once, while it is shallow. Otherwise it doubles
// several times, and each copy pages in the tables of every function on it.
func Grow() { occupy(0) }

//go:noinline
func occupy(at int) byte {
	var room [40 << 10]byte
	room[at] = 1
	return room[len(room)-1-at]
}
