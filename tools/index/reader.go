package index

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"localagent/core"
	"localagent/core/mask"
	"localagent/core/text"
	"localagent/tools/internal/notebook"
)

const mostWorkers = 8

// reader reads the project for one operation.
type reader struct {
	session *core.Session
	permit  core.Permit
	// vocabularies has one for each worker. The first also serves between parallel stages.
	vocabularies []vocabulary
}

func newReader(s *core.Session, p core.Permit) *reader {
	return &reader{s, p, make([]vocabulary, min(runtime.GOMAXPROCS(0), mostWorkers))}
}

func (r *reader) vocabulary() *vocabulary { return &r.vocabularies[0] }

// text is a file as it is now, masked, and of a notebook its cells. It is empty for one that is binary or minified.
func (r *reader) text(target string) (string, error) {
	raw, _, err := r.session.Project.ReadCurrent(r.permit, target, maxFileSize)
	if err != nil || text.IsBinary(raw) {
		return "", err
	}
	const longestMeanLine = 5000
	plain := notebook.Shown(target, text.Plain(raw))
	switch {
	case len(plain) > longestMeanLine*(strings.Count(plain, "\n")+1):
		return "", nil
	case mask.SettingsFile(target):
		return r.session.Mask.File(target, plain), nil
	}
	return r.session.Mask.Text(plain), nil
}

// inParallel does so many jobs. Each worker gets a share of at least some, so that few need no second thread.
func (r *reader) inParallel(ctx context.Context, jobs, leastShare int, do func(job int, v *vocabulary)) error {
	var taken atomic.Int64
	work := func(v *vocabulary) {
		for job := taken.Add(1); job <= int64(jobs) && ctx.Err() == nil; job = taken.Add(1) {
			do(int(job-1), v)
		}
	}
	var others sync.WaitGroup
	for i := 1; i < min(len(r.vocabularies), jobs/leastShare); i++ {
		others.Go(func() { work(&r.vocabularies[i]) })
	}
	work(r.vocabulary())
	others.Wait()
	return context.Cause(ctx)
}
