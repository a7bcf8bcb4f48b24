//go:build unix

package golden

import (
	"syscall"
	"testing"
)

func TestAServedCommandAndItsChildrenEndWithWhateverEndsTheCall(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*lspWorkspace, *servedClient){
		"cancellation": func(_ *lspWorkspace, c *servedClient) {
			c.send(`"method":"notifications/cancelled","params":{"requestId":1}`)
		},
		"the stop": func(w *lspWorkspace, c *servedClient) {
			w.cli("stop")
			c.await(`"code":"stopped"`)
		},
		"a client that dies": func(_ *lspWorkspace, c *servedClient) {
			if _ = c.to.Close(); c.server.Wait() != nil {
				c.Errorf("The server ended with %v.", c.server.ProcessState)
			}
		},
		"a signal": func(_ *lspWorkspace, c *servedClient) {
			if _ = c.server.Process.Signal(syscall.SIGTERM); c.server.Wait() == nil || c.server.ProcessState.ExitCode() != 130 {
				c.Errorf("The server ended with %v.", c.server.ProcessState)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newLSPWorkspace(t, map[string]string{
				".localagent/commands.toml": "[test]\nrun = ['sh', '-c', 'exec 3>../watch/alive; sleep 600 & echo started password=q8Zr2LmX9vTb4KwP; wait']\nwritable = ['../watch']\n",
			}, "say Unused.")
			awaitEnd := watchChildren(t, w.root)
			c := startServing(t, w, "--allow", "command:test")
			c.send(`"id":1,"method":"tools/call","params":{"name":"run_command","arguments":{"name":"test"},"_meta":{"progressToken":"p"}}`)
			c.await(`"message":"started password=[secret:`)
			c.send(`"id":2,"method":"tools/call","params":{"name":"list_files"}`)
			c.await(`"id":2`)
			end(w, c)
			awaitEnd()
		})
	}
}
