package authority

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/present"
	"localagent/core/project"
	"localagent/core/rules"
	"localagent/core/stop"
	"localagent/policy"
)

type folderArgs struct {
	Path string `json:"path,omitempty" is:"path" help:"the folder; this project by default"`
}

func (a folderArgs) folder(s *core.Session) string {
	if path := cmp.Or(a.Path, s.Project.Root); filepath.VolumeName(path) != "" || filepath.IsAbs(path) {
		return project.Real(path)
	}
	// On Windows a path that starts with a slash is not absolute: it lacks its drive.
	if strings.HasPrefix(filepath.ToSlash(a.Path), "/") {
		return project.Real(filepath.VolumeName(s.Project.Root) + a.Path)
	}
	return project.Real(filepath.Join(s.Project.Root, a.Path))
}

// ProjectState is the result of project.status, approve and revoke.
type ProjectState struct {
	Root     string `json:"root"`
	Approved bool   `json:"approved"`
	// Stopped and Data are given by project.status only.
	Stopped bool   `json:"stopped,omitempty"`
	Data    string `json:"data_folder,omitempty"`

	sentence string
}

func (p ProjectState) Text() string { return p.sentence }

func approveProject(_ context.Context, s *core.Session, args folderArgs) (*core.Plan, error) {
	folder, err := project.At(s.Data, args.folder(s))
	if err != nil {
		return nil, err
	}
	plan := core.Simple(policy.ProjectApprove, folder.Root, func(_ context.Context, p core.Permit) (core.Result, error) {
		if err := folder.Approval().Record(p, s.Now()); err != nil {
			return nil, err
		}
		unconfirmed, err := rules.LoadUnconfirmed(s.Data)
		if err == nil {
			err = rules.Confirm(s.Data, unconfirmed.ApprovalOf(folder.Root))
		}
		if err != nil {
			return nil, err
		}
		return ProjectState{Root: folder.Root, Approved: true, sentence: "Approved " + folder.Root}, nil
	})
	plan.Prepare = func(context.Context, core.Permit) (*core.Preview, error) {
		if err := folder.Approval().Possible(); err != nil {
			return nil, err
		}
		return &core.Preview{Question: "Approve " + folder.Root + "?", Details: []string{
			"A model may then read the files in it, apart from credential files.",
			"Its AGENTS.md, and any skills in .localagent/skills, become part of the model's instructions.",
			"Every edit and every command will still need your yes.",
		}}, nil
	}
	return plan, nil
}

func revokeProject(_ context.Context, s *core.Session, args folderArgs) (*core.Plan, error) {
	root := args.folder(s)
	return core.Simple(policy.StateWrite, root, func(ctx context.Context, p core.Permit) (core.Result, error) {
		if err := project.Revoke(p, s.Data, root); err != nil {
			return nil, err
		}
		_, err := rules.RevokeGrants(ctx, s.Data, func(g policy.Grant) bool { return g.Project == filepath.ToSlash(root) })
		return ProjectState{Root: root, sentence: root + " is no longer approved."}, err
	}), nil
}

type projectList struct {
	Projects []approvedProject `json:"projects"`
}

type approvedProject struct {
	Root  string    `json:"root"`
	Since time.Time `json:"since"`
}

func (l projectList) Text() string {
	if len(l.Projects) == 0 {
		return "No folder is approved. Approve one with: localagent project approve ."
	}
	rows := [][]string{{"APPROVED", "FOLDER"}}
	for _, approval := range l.Projects {
		rows = append(rows, []string{approval.Since.Local().Format(time.DateTime), approval.Root})
	}
	return present.Table(rows)
}

func listProjects(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "projects", func(context.Context, core.Permit) (core.Result, error) {
		approvals, err := project.Approvals(s.Data, func(err error) {
			s.Notice("An approval was passed over. %v Delete that file, and approve its project again.", err)
		})
		if err != nil {
			return nil, err
		}
		unconfirmed, _ := rules.LoadUnconfirmed(s.Data) // an error denies everything, and says why
		list := projectList{[]approvedProject{}}
		for _, approval := range approvals {
			if waiting := unconfirmed.ApprovalOf(approval.Root); !waiting.Empty() {
				s.Notice("%s", waiting.Warning())
				continue
			}
			list.Projects = append(list.Projects, approvedProject{approval.Root, approval.Approved})
		}
		return list, nil
	}), nil
}

func projectStatus(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "projects", func(context.Context, core.Permit) (core.Result, error) {
		approved, err := s.Approved()
		state := ProjectState{Root: s.Project.Root, Approved: approved, Stopped: stop.Read(s.Data).Engaged, Data: s.Data.Path("")}
		rows := [][]string{{"Project:", state.Root}, {"Approved:", "yes"}, {"Data folder:", state.Data}}
		if !approved {
			rows[1][1] = "no; approve it with: localagent project approve"
		}
		if state.Stopped {
			rows = append(rows, []string{"Stop:", "engaged"})
		}
		state.sentence = present.Table(rows)
		return state, err
	}), nil
}
