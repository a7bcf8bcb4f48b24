package project

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"localagent/core/mask"
	"localagent/core/store"
)

func plant(t testing.TB, root string, names ...string) {
	t.Helper()
	for _, name := range names {
		name = filepath.Join(root, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// age makes every folder old enough for its listing to be kept.
func age(t testing.TB, root string) {
	t.Helper()
	then := time.Now().Add(-time.Hour)
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = os.Chtimes(name, then, then)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestInventoryIsCurrent(t *testing.T) {
	p := newProject(nil, Real(t.TempDir()))
	plant(t, p.Root, ".env", ".env.example", ".git/config", "api/.env.local", "api/main.go", "deploy/.ssh/config", "lib/.git",
		"lib/deep/.git/HEAD", "node_modules/a/test.pem", "venv/pyvenv.cfg", "venv/lib/cacert.pem", "py/.env/pyvenv.cfg", "app.key/index.js")
	age(t, p.Root)
	want := Inventory{Credentials: []string{".env", "api/.env.local", "deploy/.ssh"}, Repositories: []string{"lib/.git", "lib/deep/.git"}}
	for range 2 {
		if diff := cmp.Diff(want, p.Inventory()); diff != "" {
			t.Fatal(diff)
		}
	}
	for _, name := range []string{"lib/deep/a.pem", "lib/deep/b.pem", "lib/new/.env"} {
		plant(t, p.Root, name)
		want.Credentials = append(want.Credentials, name)
		if diff := cmp.Diff(want, p.Inventory()); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestInventoryFollowsCredentialLinks(t *testing.T) {
	p := newProject(nil, Real(t.TempDir()))
	plant(t, p.Root, "conf/live", "conf/env.example", "web/index.js")
	for link, target := range map[string]string{"web/.env": "../conf/live", ".env": "conf/env.example", ".env.gone": "nowhere"} {
		link = filepath.Join(p.Root, link)
		_ = os.Symlink(filepath.FromSlash(target), link)
		if _, err := os.Readlink(link); err != nil {
			t.Skip("this system makes no links:", err)
		}
	}
	if diff := cmp.Diff([]string{"conf/live"}, p.Inventory().Credentials); diff != "" {
		t.Fatal(diff)
	}
}

func TestALargeProjectStartsFromWhatWasFoundBefore(t *testing.T) {
	data, err := store.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root := Real(t.TempDir())
	for i := range largeProject / folderCost {
		plant(t, root, fmt.Sprintf("p%d/a.go", i))
	}
	plant(t, root, "p1/.env")
	age(t, root)
	newProject(data, root).Inventory()
	plant(t, root, "p2/.env", ".env")
	p := newProject(data, root)
	if near := p.inventory.listings(mask.Nearby); len(near) != 2 || len(near["."].credentials) != 1 || len(near["p1"].credentials) != 1 {
		t.Errorf("a start looked at %v", near)
	}
	want := []string{".env", "p1/.env", "p2/.env"}
	if diff := cmp.Diff(want, p.Inventory().Credentials); diff != "" {
		t.Error(diff)
	}
	raw, _ := data.Read(p.Stored(allListings))
	if err := data.WriteUnsynced(p.Stored(allListings), bytes.ReplaceAll(raw, []byte(".env"), []byte(".xyz"))); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, newProject(data, root).Inventory().Credentials); diff != "" {
		t.Error("with a damaged cache:", diff)
	}
}

func BenchmarkInventory(b *testing.B) {
	root := Real(b.TempDir())
	for i := range 50_000 {
		plant(b, root, fmt.Sprintf("p%d/q%d/file%d.go", i/1000, i/20, i))
	}
	age(b, root)
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			newProject(nil, root).Inventory()
		}
	})
	b.Run("stored", func(b *testing.B) {
		data, _ := store.At(b.TempDir())
		newProject(data, root).Inventory()
		for b.Loop() {
			newProject(data, root).Inventory()
		}
	})
	b.Run("warm", func(b *testing.B) {
		p := newProject(nil, root)
		p.Inventory()
		for b.Loop() {
			p.Inventory()
		}
	})
}
