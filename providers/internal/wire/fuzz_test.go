package wire

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzEveryWayToFrameEventsGivesThemBack(f *testing.F) {
	f.Add("data: [DONE]\r\n\n\u2028", uint8(0))
	f.Fuzz(func(t *testing.T, content string, cut uint8) {
		encoded, _ := json.Marshal(map[string]string{"content": content})
		event := string(encoded)
		for _, frame := range []string{"data: %\n\n", "data:%\r\n\r\n", "data: %\n", ": ping\n\nevent: delta\nid: 1\ndata: %\n\n", "%\n", "%\r\n"} {
			one := strings.Replace(frame, "%", event, 1)
			// A third event is torn off, and must not be returned.
			torn := one[:strings.Index(frame, "%")+int(cut)%len(event)]
			events, count := NewEvents(strings.NewReader(one+one+torn)), 0
			for data, err := events.Next(); err == nil; data, err = events.Next() {
				count++
				if string(data) != event {
					t.Errorf("%q gives %q", one+one+torn, data)
				}
			}
			if count != 2 {
				t.Errorf("%q gives %d events", one+one+torn, count)
			}
		}
	})
}
