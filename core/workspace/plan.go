package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// A copy holds at most maxCopyFiles and maxCopyBytes. Beside a command that runs
// in place, what a toolchain can make again takes at most maxOutputFiles and
// maxOutputBytes of that.
const (
	maxCopyFiles   = 300_000
	maxCopyBytes   = 4 << 30
	maxOutputFiles = 20_000
	maxOutputBytes = 512 << 20
)

const (
	noOverlayFile = folderName + "/no-overlay"
	acceptedFile  = folderName + "/accepted"
	// listingLife is how long a plan's listing stands for the project, at the least. After a prompt it is taken again.
	listingLife = 250 * time.Millisecond
)

// Mounter is what the fence can show at the project's path.
type Mounter interface {
	Mounts() bool
	CanOverlay(ctx context.Context, scratch string) bool
}

// Plan is the best workspace that a command can have. Making one copies nothing.
type Plan struct {
	Kind Kind
	// Unkept are the files, build output aside, that the copy has no room for.
	// They are lost if a command in place overwrites or deletes them.
	Unkept []string

	data    *store.Folder
	project *project.Project
	listing *listing
	listed  time.Time
	// left holds every path that is not copied.
	left map[string]bool
}

// Choose plans an overlay, else a copy, else running in place.
func Choose(ctx context.Context, data *store.Folder, p *project.Project, fence Mounter) (*Plan, error) {
	plan := &Plan{Kind: InPlace, data: data, project: p}
	if fence.Mounts() && forkable(p.Root) {
		plan.Kind = Copy
		if canOverlay(ctx, data, p, fence) {
			plan.Kind = Overlay
			return plan, nil
		}
	}
	if err := plan.refresh(ctx); err != nil {
		return nil, err
	}
	if plan.Kind == Copy && len(plan.left) > 0 {
		plan.Kind, plan.listing = InPlace, nil
	}
	return plan, plan.refresh(ctx)
}

func canOverlay(ctx context.Context, data *store.Folder, p *project.Project, fence Mounter) bool {
	suits := fence.Mounts() && forkable(p.Root) && ownsWholly(p.Root) && !data.Exists(p.Stored(noOverlayFile))
	return suits && fence.CanOverlay(ctx, data.Path(p.Stored("")))
}

// OverlayFailed reports whether a command's output names one of the two things
// that an overlay refuses and a copy does not: renaming a folder of the project,
// and changing a file of another owner or group.
func OverlayFailed(output string) bool {
	signs := []string{"ross-device link", "EXDEV", "too large for defined data type", "too large for data type", "EOVERFLOW"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}

// AvoidOverlay makes Choose pass over overlays for a project, until Forget.
func AvoidOverlay(data *store.Folder, p *project.Project) error {
	return data.WriteUnsynced(p.Stored(noOverlayFile), nil)
}

// Accepted reports whether a person has agreed to run commands although files in
// these top-level folders are unkept.
func (plan *Plan) Accepted() bool {
	accepted := plan.accepted()
	return !slices.ContainsFunc(plan.Unkept, func(path string) bool { return !slices.Contains(accepted, topOf(path)) })
}

// Accept remembers that agreement.
func (plan *Plan) Accept() error {
	if plan.Accepted() {
		return nil
	}
	accepted := plan.accepted()
	for _, path := range plan.Unkept {
		accepted = append(accepted, topOf(path))
	}
	slices.Sort(accepted)
	return plan.data.WriteUnsynced(plan.project.Stored(acceptedFile), []byte(strings.Join(slices.Compact(accepted), "/")))
}

func (plan *Plan) accepted() []string {
	raw, _ := plan.data.Read(plan.project.Stored(acceptedFile))
	return strings.Split(string(raw), "/")
}

func topOf(path string) string {
	top, _, _ := strings.Cut(path, "/")
	return top
}

// refresh lists the project and decides what is copied, unless it has just done so.
func (plan *Plan) refresh(ctx context.Context) (err error) {
	if plan.listing != nil && time.Since(plan.listed) < max(listingLife, plan.listed.Sub(plan.listing.taken)) {
		return nil
	}
	if plan.listing, err = list(ctx, plan.project.Root, listOptions{withoutGit: plan.Kind == Copy}); err != nil {
		return err
	}
	plan.allot()
	plan.listed = time.Now()
	return nil
}

// A budget is room in a copy.
type budget struct{ files, bytes int64 }

func (b *budget) take(files, bytes int64) bool {
	if files > b.files || bytes > b.bytes {
		return false
	}
	b.files, b.bytes = b.files-files, b.bytes-bytes
	return true
}

// A parcel is copied whole or not at all: one file, or a folder of build output.
type parcel struct {
	name  string
	rank  int
	paths []string
	bytes int64
}

// The ranks, from what is missed most.
const (
	rankSource = iota
	rankGit
	rankIgnored
	rankOutput
)

// allot gives the copy's room to what is missed most, smallest first.
func (plan *Plan) allot() {
	plan.Unkept, plan.left = nil, map[string]bool{}
	room, outputRoom := budget{maxCopyFiles, maxCopyBytes}, budget{maxOutputFiles, maxOutputBytes}
	if plan.Kind == Copy {
		outputRoom = room
	}
	files, bytes := plan.listing.size()
	if all := outputRoom; all.take(files, bytes) {
		return
	}
	all := room
	for _, parcel := range plan.parcels(all.take(files, bytes)) {
		count := int64(len(parcel.paths))
		if (parcel.rank != rankOutput || outputRoom.take(count, parcel.bytes)) && room.take(count, parcel.bytes) {
			continue
		}
		for _, path := range parcel.paths {
			plan.left[path] = true
		}
		if parcel.rank != rankOutput {
			plan.Unkept = append(plan.Unkept, parcel.name)
		}
	}
	slices.Reverse(plan.Unkept)
}

// parcels leaves out what lies in no folder of output, if there is room for it in any case.
func (plan *Plan) parcels(allFits bool) (parcels []*parcel) {
	sorter := newClassifier(plan.project, plan.listing.has, plan.listing.has)
	outputs := map[string]*parcel{}
	for path, stat := range plan.listing.entries {
		if !stat.Mode.IsRegular() || allFits && !sorter.inGeneratedFolder(path) {
			continue
		}
		p := &parcel{name: path, rank: rankSource}
		switch class, root := sorter.classify(path, false); {
		case class.Generated() && !isCredential(path, class):
			if outputs[root] == nil {
				outputs[root] = &parcel{name: root, rank: rankOutput}
			}
			p = outputs[root]
		case policy.Protected(path):
			p.rank = rankGit
		case class == Ignored:
			p.rank = rankIgnored
		}
		if p.paths == nil {
			parcels = append(parcels, p)
		}
		p.paths, p.bytes = append(p.paths, path), p.bytes+stat.Size
	}
	slices.SortFunc(parcels, func(a, b *parcel) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.bytes, b.bytes), cmp.Compare(a.name, b.name))
	})
	return parcels
}
