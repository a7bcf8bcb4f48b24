package rules

import (
	"context"
	"slices"
	"strconv"
	"time"

	"localagent/core/store"
	"localagent/policy"
)

const grantsFile = "grants.toml"

type grantList struct {
	Grants []policy.Grant `toml:"grant"`
}

// Grants loads the stored grants of every project.
func Grants(data *store.Folder) ([]policy.Grant, error) {
	var list grantList
	source, err := data.ReloadTOML(grantsFile, &list)
	if err != nil {
		return nil, err
	}
	list.Grants = slices.Clone(list.Grants)
	for i := range list.Grants {
		kind, err := ParseKind(string(list.Grants[i].Kind))
		if err != nil {
			return nil, source.Errorf("grant."+strconv.Itoa(i)+".kind", "%s", err.Message).WithHint("%s", err.Hint)
		}
		list.Grants[i].Kind = kind
	}
	return list.Grants, nil
}

// AddGrants stores grants and returns them with their ids. Each replaces any
// earlier one for the same kind, target and project.
func AddGrants(ctx context.Context, data *store.Folder, grants []policy.Grant, now time.Time) ([]policy.Grant, error) {
	grants = slices.Clone(grants)
	subject := func(g policy.Grant) [4]string { return [4]string{string(g.Kind), g.Target, g.Project, g.Workflow} }
	added := make(map[[4]string]bool, len(grants))
	for i := range grants {
		added[subject(grants[i])] = true
		grants[i].ID, grants[i].Created = "g"+store.NewID(3), now.UTC().Truncate(time.Second)
	}
	var list grantList
	return grants, data.UpdateTOML(ctx, grantsFile, &list, func(source *store.Source) (string, error) {
		if _, err := removeGrants(source, list, func(old policy.Grant) bool { return added[subject(old)] }); err != nil {
			return "", err
		}
		block, err := store.EncodeTOML(grantList{grants})
		return source.Append(block), err
	})
}

// RevokeGrants removes the grants that match, and returns them.
func RevokeGrants(ctx context.Context, data *store.Folder, match func(policy.Grant) bool) (revoked []policy.Grant, err error) {
	var list grantList
	err = data.UpdateTOML(ctx, grantsFile, &list, func(source *store.Source) (string, error) {
		revoked, err = removeGrants(source, list, match)
		return source.Text, err
	})
	return revoked, err
}

// removeGrants cuts grants out of the file's text.
func removeGrants(source *store.Source, list grantList, match func(policy.Grant) bool) (removed []policy.Grant, err error) {
	var keys []string
	for i, grant := range list.Grants {
		if match(grant) {
			keys, removed = append(keys, "grant."+strconv.Itoa(i)), append(removed, grant)
		}
	}
	shorter := source.Remove(keys...)
	if len(keys) > 0 && shorter == source.Text {
		return nil, source.Errorf("grant", "Nothing was revoked, since these grants are written as one list.").
			WithHint("Remove the grant there by hand, or start each with [[grant]].")
	}
	source.Text = shorter
	return removed, nil
}
