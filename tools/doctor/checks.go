package doctor

import (
	"context"
	"strings"

	"localagent/core"
	"localagent/core/audit"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/process"
	"localagent/core/rules"
	"localagent/core/settings"
	"localagent/core/stop"
	"localagent/tools/authority"
	"localagent/tools/skills"
)

func (d Doctor) checkSettings(_ context.Context, s *core.Session) finding {
	configured, err := d.Config.Load(s)
	if err != nil {
		found := failure(err)
		found.Fix = strings.TrimSpace(found.Fix + "\nOpen the file with: localagent config edit")
		return found.orMove(s.Data.Path(settings.File), "Every setting is then at its default.")
	}
	if raw, err := s.Data.Read(settings.File); err == nil && len(raw) == 0 {
		return warning(s.Data.Path(settings.File)+" is empty, so every setting is at its default.",
			"Restore it from a backup, or run: localagent init")
	}
	for _, entry := range configured.Entries() {
		if s.Mask.Contains(entry.String()) {
			return warning(entry.Key+" holds what looks like a key.", "Remove it, and store it with: localagent secret set PROVIDER")
		}
	}
	if !s.Data.Exists(settings.File) {
		return warning("Nothing is set, so each run looks for a server.", "Choose one with: localagent init")
	}
	return passed("%s", s.Data.Path(settings.File))
}

func checkPolicy(ctx context.Context, s *core.Session) finding {
	if broken := s.Authority().Broken; broken != "" {
		found := finding{
			Status: statusFail, Detail: broken, Fix: "Everything is denied until that is corrected. Then run: localagent policy check",
		}
		if _, err := rules.User(s.Data); err != nil {
			return found.orMove(s.Data.Path(rules.UserFile), "Only the built-in rules then apply, and they may allow more than yours did.")
		}
		return found
	}
	// Only broken grants can make this fail, and they have a check of their own.
	checked, _ := core.Do[authority.PolicyCheck](ctx, s, "policy.check", nil)
	if len(checked.Warnings) > 0 {
		return warning(strings.Join(checked.Warnings, "\n"), "See the rules with: localagent policy show")
	}
	return passed("The rules are in order.")
}

func checkGrants(_ context.Context, s *core.Session) finding {
	grants, err := rules.Grants(s.Data)
	if err != nil {
		return failure(err).orMove(s.Data.Path("grants.toml"), "What they confirmed is then asked for again.")
	}
	return passed("%s in all projects.", present.Counted(len(grants), "grant"))
}

func checkStop(_ context.Context, s *core.Session) finding {
	if state := stop.Read(s.Data); state.Engaged {
		found := failure(stop.Err())
		if state.Damage != "" {
			found.Detail += " Its file is damaged, and a release sets that aside: " + state.Damage
		}
		return found
	}
	return passed("Released.")
}

func checkProject(_ context.Context, s *core.Session) finding {
	switch approved, err := s.Approved(); {
	case err != nil:
		return failure(err)
	case approved:
		return passed("%s is approved.", s.Project.Root)
	case s.Project.Approval().Possible() != nil:
		return warning(s.Project.Root+" cannot be a project.", "Go to a project's folder, then run: localagent project approve .")
	}
	return warning(s.Project.Root+" is not approved.", "To work in it: localagent project approve .")
}

func checkAudit(ctx context.Context, s *core.Session) finding {
	report, err := audit.Open(s.Data).Verify(ctx)
	if err != nil {
		found := failure(err)
		found.Move = []string{s.Data.Path("audit"), s.Data.Path("audit.head")}
		found.Fix = "Restore it from a backup. To start a new log, move " +
			strings.Join(found.Move, " and ") + " elsewhere, and keep them as evidence."
		return found
	}
	return passed("The chain is intact, with %s.", present.Counted(int(report.Records), "record"))
}

func (d Doctor) checkKeyring(ctx context.Context, s *core.Session) finding {
	vault := d.Keyring.Vault(ctx, s)
	backend, err := vault.Check(ctx)
	stored, listErr := vault.List()
	if err == nil {
		return passed("%s, in the %s back end.", present.Counted(len(stored), "key"), backend)
	}
	found := failure(err)
	if listErr == nil && len(stored) == 0 {
		found.Status = statusWarn // local models need no key
	}
	return found
}

// checkSkills only warns, since a run leaves a broken skill out and goes on.
func checkSkills(ctx context.Context, s *core.Session) finding {
	listed, err := core.Do[skills.Listing](ctx, s, "skill.list", nil)
	if err != nil {
		return unchecked("they cannot be listed")
	}
	for _, skill := range listed.Skills {
		if skill.Error == nil || skill.Error.Code == fault.Denied {
			continue
		}
		found := warning("The skill "+skill.Name+", at "+skill.Path+", is not used. "+skill.Error.Message, skill.Error.Hint)
		if folder := "skills/" + skill.Name; skill.Source == "personal" && s.Data.Exists(folder) {
			return found.orMove(s.Data.Path(folder), "The others work without it.")
		}
		return found
	}
	return passed("%s.", present.Counted(len(listed.Skills), "skill"))
}

func checkGit(ctx context.Context, s *core.Session) finding {
	program, err := process.Find("git", s.Project.Root)
	if err != nil {
		return warning("Git was not found. Edits and undo work without it; checkpoints do not.", "Install it from https://git-scm.com/downloads")
	}
	if s.Project.Repository() == "" {
		return passed("%s; this folder is in no repository.", program)
	}
	_, err = s.Do(ctx, "git.status", nil)
	if err != nil && !fault.Is(err, fault.Denied, fault.Stopped, fault.NeedsConfirmation, fault.Declined) {
		return failure(err)
	}
	return passed("%s", program)
}
