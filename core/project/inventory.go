package project

import (
	"os"
	"path"
	"slices"

	"localagent/core/mask"
	"localagent/policy"
)

// Inventory lists the parts of a project that need guarding, as sorted slash
// paths relative to the root. Folders of installed packages are not searched.
type Inventory struct {
	// Credentials are the credential files and folders, whether or not Git ignores
	// them. A link with such a name is listed as what it leads to, if that is in the project.
	Credentials []string
	// Repositories are the .git folders and files below the root's own.
	Repositories []string
}

// Inventory searches the project as it is now. Only the folders whose times have
// changed since the last search are read again.
func (p *Project) Inventory() Inventory { return p.inventory.inventoryAt(mask.Everywhere) }

// KnownCredentials is Inventory's Credentials, from a look at only the folders that had any at the last search.
func (p *Project) KnownCredentials() []string { return p.inventory.inventoryAt(mask.Known).Credentials }

func (c *listingCache) inventoryAt(depth mask.Depth) Inventory {
	var found Inventory
	for folder, listed := range c.listings(depth) {
		if listed.repository && folder != "." {
			found.Repositories = append(found.Repositories, folder+"/.git")
		}
		for _, name := range listed.credentials {
			if target, ok := credentialTarget(c.project, path.Join(folder, name)); ok && !policy.Outside(target) {
				found.Credentials = append(found.Credentials, target)
			}
		}
	}
	slices.Sort(found.Repositories)
	slices.Sort(found.Credentials)
	found.Credentials = slices.Compact(found.Credentials)
	return found
}

// credentialTarget follows a credential's name to the file or folder that holds the keys.
func credentialTarget(p *Project, name string) (string, bool) {
	target := p.Action(policy.Read, name).Target
	if target == "." || target != name && policy.Example(path.Base(target)) || p.Place().DeniesUnresolved(target) {
		return "", false
	}
	info, err := os.Stat(p.absolute(target))
	if err != nil {
		return "", false
	}
	if !info.IsDir() {
		return target, true
	}
	// A virtual environment is often called .env.
	entries, _ := os.ReadDir(p.absolute(target))
	return target, credentialFolder(name) && !holdsPackages(name, entries)
}

func credentialFolder(name string) bool { return policy.Credential(name + "/file") }
