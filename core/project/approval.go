package project

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/store"
	"localagent/policy"
)

const approvalFile = "approval.toml"

// ApprovalRecord says that a person has allowed work in a folder.
type ApprovalRecord struct {
	Version  int       `toml:"version" json:"-"`
	Root     string    `toml:"root" json:"root"`
	Approved time.Time `toml:"approved" json:"approved"`
}

// Approval is whether a person has allowed work in one project.
type Approval struct{ project *Project }

// Approval returns the project's.
func (p *Project) Approval() Approval { return Approval{p} }

// Holds reports whether the project may be worked in.
func (a Approval) Holds() (bool, error) {
	var approval ApprovalRecord
	source, err := a.project.data.ReloadTOML(a.project.Stored(approvalFile), &approval)
	if err != nil || !source.Exists || canonical(approval.Root) != canonical(a.project.Root) {
		return false, err
	}
	// The data folder may have been moved into the project since.
	err = a.apartFromData()
	return err == nil, err
}

// Record stores the approval.
func (a Approval) Record(pm permit.Permit, now time.Time) error {
	if err := pm.Require(policy.ProjectApprove, a.project.Root); err != nil {
		return err
	}
	if approved, err := a.Holds(); approved || err != nil {
		return err
	}
	content, err := store.EncodeTOML(ApprovalRecord{store.Version, a.project.Root, now.UTC().Truncate(time.Second)})
	if err != nil {
		return err
	}
	return a.project.data.Write(a.project.Stored(approvalFile), []byte(content))
}

// Revoke withdraws the approval of a folder, which need not exist any more. Its
// changes and history stay, for when it is approved again.
func Revoke(pm permit.Permit, data *store.Folder, root string) error {
	if err := pm.Require(policy.StateWrite, root); err != nil {
		return err
	}
	name := newProject(data, root).Stored(approvalFile)
	if !data.Exists(name) {
		return fault.New(fault.NotFound, "%s is not an approved project.", root).
			WithHint("See which are with: localagent project list")
	}
	return data.Remove(name)
}

// Approvals lists the approved folders by path. It calls skipped for each approval that cannot be
// read; such an approval has no effect.
func Approvals(data *store.Folder, skipped func(error)) ([]ApprovalRecord, error) {
	entries, err := data.List("projects")
	approvals := []ApprovalRecord{}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		var approval ApprovalRecord
		source, err := store.LoadTOML(data.Path("projects/"+entry.Name()+"/"+approvalFile), &approval)
		if err != nil {
			skipped(err)
		} else if source.Exists {
			approvals = append(approvals, approval)
		}
	}
	slices.SortFunc(approvals, func(a, b ApprovalRecord) int { return strings.Compare(a.Root, b.Root) })
	return approvals, err
}

// Possible says why the folder can never be a project, if it cannot.
func (a Approval) Possible() error {
	home, _ := os.UserHomeDir()
	reason := ""
	switch {
	case filepath.Dir(a.project.Root) == a.project.Root:
		reason = "is the root of a drive, so everything on it would be in reach"
	case home != "" && canonical(realPath(home)) == canonical(a.project.Root):
		reason = "is your home folder, which holds your keys, mail and browser data"
	case home != "" && Within(realPath(home), a.project.Root):
		reason = "holds your home folder, with your keys, mail and browser data"
	case systemFolder(a.project.Root):
		reason = "is a system folder"
	case policy.Credential(filepath.ToSlash(a.project.Root)+"/file") || policy.Protected(filepath.Base(a.project.Root)):
		reason = "is a folder for credentials or configuration"
	default:
		return a.apartFromData()
	}
	return fault.New(fault.Denied, "Not approved: %s %s.", a.project.Root, reason).
		WithHint("Approve the folder of one project instead.")
}

func (a Approval) apartFromData() error {
	if data := realPath(a.project.data.Path("")); Within(data, a.project.Root) || Within(a.project.Root, data) {
		return fault.New(fault.Denied, "The project %s and the data folder %s overlap, so a change could rewrite the policy.",
			a.project.Root, data).
			WithHint("Point LOCALAGENT_HOME outside the project.")
	}
	return nil
}

func systemFolder(root string) bool {
	// Some system folders are refused with everything below them. Others are refused only themselves,
	// since projects may lie below.
	whole := []string{"/bin", "/boot", "/etc", "/lib", "/lib64", "/proc", "/sbin", "/sys", "/System", "/Library",
		"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/include", "/usr/share", "/usr/local/bin", "/var/log"}
	exact := []string{"/dev", "/dev/shm", "/usr", "/usr/local", "/var",
		"/var/lib", "/var/tmp", "/opt", "/run", "/srv", "/tmp", "/mnt", "/media",
		"/home", "/root", "/Users", "/Volumes", "/Applications", "/private"}
	if runtime.GOOS == "windows" {
		whole = []string{os.Getenv("SystemRoot"), os.Getenv("ProgramFiles"), os.Getenv("ProgramFiles(x86)"), os.Getenv("ProgramW6432")}
		exact = []string{os.Getenv("ProgramData"), os.Getenv("APPDATA"), os.Getenv("LOCALAPPDATA"), os.Getenv("PUBLIC")}
	}
	return slices.ContainsFunc(whole, func(folder string) bool { return folder != "" && Within(root, realPath(folder)) }) ||
		slices.ContainsFunc(exact, func(folder string) bool { return folder != "" && canonical(root) == canonical(realPath(folder)) })
}

// Paths returns the file that holds the approval, and the folder in which
// the project's own folder appears when it is first approved.
func (a Approval) Paths() (file, folder string) {
	return a.project.data.Path(a.project.Stored(approvalFile)), a.project.data.Path("projects")
}
