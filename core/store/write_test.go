package store

import "testing"

func TestRemovingAFileSparesAFolderInItsPlace(t *testing.T) {
	data, err := At(t.TempDir())
	if err == nil {
		err = data.WriteUnsynced("mark/inside", nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := data.Remove("mark"); err == nil || !data.Exists("mark/inside") {
		t.Errorf("Remove took a folder: %v", err)
	}
	if err := data.RemoveFolder("mark"); err != nil || data.Exists("mark") {
		t.Errorf("RemoveFolder left a folder: %v", err)
	}
	if err := data.Remove("mark/inside"); err != nil {
		t.Errorf("a missing file: %v", err)
	}
}
