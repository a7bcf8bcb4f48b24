package mcpserve

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"localagent/core/runstate"
)

func TestACancelledCallGetsNoAnswer(t *testing.T) {
	session := *project(t, nil)
	session.Run = runstate.New()
	in, to := io.Pipe()
	from, out := io.Pipe()
	go func() {
		_ = Serve(t.Context(), in, out, &session, Options{})
		_ = out.Close()
	}()
	defer func() {
		_ = to.Close()
		_, _ = io.Copy(io.Discard, from)
	}()
	send := func(fields string) { fmt.Fprintf(to, `{"jsonrpc":"2.0",%s}`+"\n", fields) }
	lines := bufio.NewScanner(from)
	ended := false
	await := func(words string) {
		t.Helper()
		for lines.Scan() && !strings.Contains(lines.Text(), words) {
			if lines.Text() == `{"jsonrpc":"2.0","id":"edit","result":{}}` {
				ended = true
			} else if strings.Contains(lines.Text(), `"id":"edit"`) {
				t.Fatalf("It was answered: %s", lines.Text())
			}
		}
	}
	send(`"id":"first","method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}`)
	await(`"id":"first"`)
	send(`"method":"notifications/initialized"`)
	send(`"id":"edit","method":"tools/call","params":{"name":"write_file","arguments":{"path":"a.txt","content":"a"}}`)
	await("elicitation/create")
	send(`"method":"notifications/cancelled","params":{"requestId":"edit"}`)
	await("notifications/cancelled")
	// A request with the call's id is passed over for as long as the call is in progress.
	for !ended {
		send(`"id":"edit","method":"ping"`)
		send(`"id":"other","method":"ping"`)
		await(`"id":"other"`)
	}
}

func TestTheListOfToolsIsNotForSharedCaches(t *testing.T) {
	c := connect(t, project(t, nil), setting{revision: roundTrips})
	if listing, err := c.ListTools(t.Context(), nil); err != nil || listing.CacheScope != "private" || listing.TTLMs != 0 {
		t.Errorf("got %+v, %v", listing, err)
	}
}
