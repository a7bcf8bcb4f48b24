package project

import (
	"io/fs"
	"sync"
)

// lookAhead is how far work may run ahead of the oldest unfinished task. It bounds the results and the
// open folders that wait to be reported.
const lookAhead = 128

// scanTask is a part of a scan: one folder to enter, or some files to examine. A task without entries
// marks the end of its folder.
type scanTask[T any] struct {
	dir     *heldFolder
	folder  string
	rules   ignoreRules
	entries []fs.DirEntry

	findings []scanResult[T]
	withheld int

	taken, done bool
	next        *scanTask[T]
}

// scanResult is one file's result, with the number of its task's entries that were withheld before it.
type scanResult[T any] struct {
	value    T
	withheld int
}

// scanQueue holds the tasks that have not been reported yet. They finish in any order, and are reported
// in the order of a walk.
type scanQueue[T any] struct {
	mutex   sync.Mutex
	changed sync.Cond
	first   *scanTask[T]
	ended   bool
}

func (a *scanQueue[T]) start(errands []*scanTask[T]) {
	// An empty first task starts the reporting, even in an empty folder.
	a.changed.L, a.first = &a.mutex, &scanTask[T]{entries: []fs.DirEntry{}}
	a.first.insertAfter(errands)
}

// insertAfter puts tasks right after e.
func (e *scanTask[T]) insertAfter(errands []*scanTask[T]) {
	for _, later := range errands {
		later.next, e.next = e.next, later
		e = later
	}
}

// take waits for the first task that no worker has taken. It returns nil at the end.
func (a *scanQueue[T]) take() *scanTask[T] {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for ; a.first != nil && !a.ended; a.changed.Wait() {
		for e, passed := a.first, 0; e != nil && passed < lookAhead; e, passed = e.next, passed+1 {
			if !e.taken {
				e.taken = true
				return e
			}
		}
	}
	return nil
}

// finish marks a task as done and queues the tasks that it produced. It then reports every finished
// task whose turn has come.
func (a *scanQueue[T]) finish(e *scanTask[T], more []*scanTask[T], report func(*scanTask[T]) bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	e.done = true
	e.insertAfter(more)
	for ; a.first != nil && a.first.done && !a.ended; a.first = a.first.next {
		a.ended = !report(a.first)
	}
	a.changed.Broadcast()
}
