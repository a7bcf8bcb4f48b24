package history

import (
	"testing"
	"time"

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/testbed"
)

func TestACoverHasAllButTheMessagesAndNoticesAFileThatWasCutOff(t *testing.T) {
	s, _ := testbed.Session(t, nil, nil)
	c := New(time.Now())
	c.Title, c.Runs = `a title with ,"messages":[ in it`, []string{"r1", "r2"}
	c.Add(model.Message{Role: model.User, Content: "hello"})
	if err := c.Save(s); err != nil {
		t.Fatal(err)
	}
	if got, err := LoadHeader(s, c.ID); err != nil || got.Title != c.Title || len(got.Runs) != 2 || !got.Updated.Equal(c.Updated) || got.Messages != nil {
		t.Errorf("Got %+v, %v.", got, err)
	}
	raw, _ := s.Data.Read(fileOf(s, c.ID))
	if err := s.Data.WriteUnsynced(fileOf(s, c.ID), raw[:len(raw)-5]); err != nil {
		t.Fatal(err)
	}
	if _, err := LoadHeader(s, c.ID); !fault.Is(err, fault.Damaged) {
		t.Errorf("Got %v.", err)
	}
}
