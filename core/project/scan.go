package project

import (
	"context"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"localagent/core/internal/permit"
	"localagent/policy"
)

const (
	maxScanners = 8
	// filesPerTask is large enough that queueing a task costs little compared with doing it.
	filesPerTask = 32
)

// Opener opens one file as Project.Open does, and gives its size.
type Opener func() (io.ReadCloser, int64, error)

// Opener returns the opener of a target.
func (p *Project) Opener(pm permit.Permit, target string) Opener {
	return func() (io.ReadCloser, int64, error) {
		file, info, err := p.Open(pm, target)
		if err != nil {
			return nil, 0, err
		}
		return file, info.Size(), nil
	}
}

// Scan examines, in parallel, every file that Walk would visit below a folder. It skips links, since
// their targets in the project are visited under their own names. Each goroutine makes one examiner,
// whose Opener is valid until the examiner returns. gather gets the results one at a time, in Walk's
// order, until it returns false. A scan that is cut short therefore gives the same results every time.
func Scan[T any](ctx context.Context, p *Project, pm permit.Permit, folder string,
	newExaminer func() func(target string, open Opener) T, gather func(T) bool) (withheld int, err error) {
	if _, err := p.Stat(pm, folder); err != nil {
		return 0, err
	}
	root, _ := p.root()
	top, err := holdFolder(root, folder)
	if err != nil {
		return 0, unreadable(folder, err)
	}
	s := &scan[T]{project: p, permit: pm, gather: gather}
	s.queue.start(s.tasksFor(top, folder, ignoreRulesAbove(p, folder)))
	var scanners sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxScanners) {
		scanners.Go(func() {
			examine := newExaminer()
			for e := s.queue.take(); e != nil; e = s.queue.take() {
				s.queue.finish(e, s.do(ctx, e, examine), s.report)
			}
		})
	}
	scanners.Wait()
	for e := s.queue.first; e != nil; e = e.next {
		if e.entries == nil {
			e.dir.release()
		}
	}
	return s.withheld, context.Cause(ctx)
}

type scan[T any] struct {
	project  *Project
	permit   permit.Permit
	gather   func(T) bool
	queue    scanQueue[T]
	withheld int
}

// tasksFor turns a folder into tasks: one for each subfolder, one for each run of files between those,
// and a last one that closes the folder.
func (s *scan[T]) tasksFor(dir *heldFolder, folder string, rules ignoreRules) (errands []*scanTask[T]) {
	entries, err := dir.list()
	last := &scanTask[T]{dir: dir, taken: true, done: true}
	if err != nil {
		entries, last.withheld = nil, 1
	}
	rules = rules.enterListed(folder, entries)
	for len(entries) > 0 {
		count := min(len(entries), filesPerTask)
		if at := slices.IndexFunc(entries[:count], fs.DirEntry.IsDir); at >= 0 {
			count = max(at, 1)
		}
		errands, entries = append(errands, &scanTask[T]{dir: dir, folder: folder, rules: rules, entries: entries[:count]}), entries[count:]
	}
	return append(errands, last)
}

// do runs a task, and returns the new tasks that it produces.
func (s *scan[T]) do(ctx context.Context, e *scanTask[T], examine func(string, Opener) T) []*scanTask[T] {
	var name, target string
	open := func() (io.ReadCloser, int64, error) { return e.dir.open(s.project, name, target) }
	for _, entry := range e.entries {
		name, target = entry.Name(), entry.Name()
		if e.folder != "." {
			target = e.folder + "/" + name
		}
		switch {
		case ctx.Err() != nil, e.rules.skips(target, entry):
		case !s.permit.Covers(policy.Read, target):
			e.withheld++
		case entry.Type()&fs.ModeSymlink != 0:
		case entry.IsDir():
			if dir, err := e.dir.enter(name); err == nil {
				return s.tasksFor(dir, target, e.rules)
			}
			e.withheld++
		case !isRegularFile(entry.Type()):
			e.withheld++
		default:
			e.findings = append(e.findings, scanResult[T]{examine(target, open), e.withheld})
		}
	}
	return nil
}

// report delivers a task's results, and reports whether to continue.
func (s *scan[T]) report(e *scanTask[T]) bool {
	for _, found := range e.findings {
		if !s.gather(found.value) {
			s.withheld += found.withheld
			return false
		}
	}
	s.withheld += e.withheld
	if e.entries == nil {
		e.dir.release()
	}
	return true
}
