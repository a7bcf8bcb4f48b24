package fence_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"localagent/core/process/fence"
	"localagent/core/testbed"
)

func TestNoWriteInAViewReachesTheProject(t *testing.T) {
	for _, kind := range []string{"copy", "overlay"} {
		t.Run(kind, func(t *testing.T) {
			top := t.TempDir()
			s := site{T: t, mechanism: "bubblewrap", top: top, root: top + "/project"}
			content := files{"file": "old", "tools/a": "old", "tools/hooks/a": "old"}
			testbed.WriteFiles(t, s.root, content)
			testbed.WriteFiles(t, top, files{
				"project/.git/config": "hooksPath = tools/hooks", "data/work/.keep": "", "data/view/.keep": "",
			})
			written := top + "/data/view"
			f, view := s.fence(), fence.View{Upper: written, Work: top + "/data/work"}
			if kind == "copy" {
				view = fence.View{Copy: written}
				testbed.WriteFiles(t, written, content)
			} else if !f.CanOverlay(t.Context(), top+"/data") {
				testbed.Missing(t, "no overlay can be mounted")
			}
			const script = `grep -q hooks .git/config && echo new >file && echo new >tools/a &&
				! touch .git/a && ! touch tools/hooks/b && ! mkdir .localagent/a`
			var out bytes.Buffer
			if exit, err := s.start(t.Context(), f.WithView(view), &out, "sh", "-c", script); err != nil || exit.Code != 0 {
				t.Fatal(exit, err, out.String())
			}
			for _, name := range []string{"file", "tools/a"} {
				original, _ := os.ReadFile(filepath.Join(s.root, name))
				forked, _ := os.ReadFile(filepath.Join(written, name))
				if string(original) != "old" || string(forked) != "new\n" {
					t.Errorf("%s is %q, and %q in the view", name, original, forked)
				}
			}
			if !slices.Contains(f.Mountpoints(), s.root+"/.localagent") {
				t.Errorf("mount points: %v", f.Mountpoints())
			}
		})
	}
}

func TestAnOverlayIsOfferedOnlyWhereItWorks(t *testing.T) {
	inEach(t, func(s site) {
		f := s.fence()
		if f.CanOverlay(s.Context(), s.root) || f.CanOverlay(s.Context(), s.top+"/missing") {
			s.Error("the upper layer cannot lie in the project, or nowhere")
		}
		if s.mechanism == "Landlock" {
			_, err := s.start(s.Context(), f.WithView(fence.View{Copy: s.top}), nil, "true")
			if err == nil || f.Mounts() || f.CanOverlay(s.Context(), s.top+"/data") {
				s.Error("Landlock has no views")
			}
		}
	})
}

func TestNoProcessOutlivesARunAndNoOutputIsLost(t *testing.T) {
	testbed.Program(t, "setsid")
	top := t.TempDir()
	testbed.WriteFiles(t, top, files{"project/file": "", "data/.keep": ""})
	s := site{T: t, mechanism: "bubblewrap", top: top, root: top + "/project"}
	const script = `setsid env -i /bin/sh -c 'while :; do echo x >>file; done' & until [ -s file ]; do :; done; head -c 300000 /dev/zero`
	var out bytes.Buffer
	if _, err := s.start(t.Context(), s.fence(), &out, "sh", "-c", script); err != nil || out.Len() != 300000 {
		t.Fatal(err, out.Len())
	}
	before, _ := os.ReadFile(s.root + "/file")
	s.expect(map[string]bool{"true": true})
	if after, _ := os.ReadFile(s.root + "/file"); len(after) != len(before) {
		t.Errorf("the file grew from %d to %d bytes", len(before), len(after))
	}
}
