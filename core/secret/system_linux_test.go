package secret

import (
	"bufio"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/godbus/dbus"

	"localagent/core/fault"
	"localagent/core/secret/internal/bus"
	"localagent/core/testbed"
)

// shortFolder has a path that is short enough for a socket.
func shortFolder(t *testing.T) string {
	folder, err := os.MkdirTemp("", "bus")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	return folder
}

func start(t *testing.T, daemon *exec.Cmd) {
	must(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
}

// privateBus starts a bus that can launch no services, and makes it the session's.
func privateBus(t *testing.T) (connection *dbus.Conn, folder string) {
	folder = shortFolder(t)
	address := "unix:path=" + filepath.Join(folder, "bus")
	config := filepath.Join(folder, "bus.conf")
	must(t, os.WriteFile(config, []byte(`<busconfig><listen>`+address+`</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`), 0o600))
	daemon := exec.Command(testbed.Program(t, "dbus-daemon"), "--nofork", "--print-address", "--config-file", config)
	output, err := daemon.StdoutPipe()
	must(t, err)
	start(t, daemon)
	_, err = bufio.NewReader(output).ReadString('\n')
	must(t, err)
	connection, err = dbus.Dial(address)
	must(t, err)
	t.Cleanup(func() { connection.Close() })
	must(t, connection.Auth(nil))
	must(t, connection.Hello())
	t.Setenv(bus.Address, address)
	t.Setenv(backendVariable, "")
	return connection, folder
}

// startKeyring returns GNOME Keyring's service once its default collection is there.
func startKeyring(t *testing.T) (service dbus.BusObject, collection dbus.ObjectPath, folder string) {
	connection, folder := privateBus(t)
	daemon := exec.Command(testbed.Program(t, "gnome-keyring-daemon"), "--foreground", "--unlock", "--components=secrets")
	daemon.Env = []string{"HOME=" + folder, "XDG_RUNTIME_DIR=" + folder, bus.Address + "=" + os.Getenv(bus.Address)}
	daemon.Stdin = strings.NewReader("login password")
	start(t, daemon)
	service = connection.Object(serviceName, "/org/freedesktop/secrets")
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if service.Call("org.freedesktop.Secret.Service.ReadAlias", 0, "default").Store(&collection) == nil && collection != "/" {
			return service, collection, folder
		}
	}
	t.Fatal("the keyring did not start")
	return nil, "", ""
}

// silentBus accepts connections, counts them and never answers.
func silentBus(t *testing.T) (address string, connections *atomic.Int32) {
	socket := filepath.Join(shortFolder(t), "bus")
	listener, err := net.Listen("unix", socket)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	connections = new(atomic.Int32)
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			defer connection.Close()
			connections.Add(1)
		}
	}()
	return "unix:path=" + socket, connections
}

func TestSecretServiceKeepsSecrets(t *testing.T) {
	_, _, folder := startKeyring(t)
	checkLifeOfASecret(t, "secret-service")

	v := Open(newFolder(t), nil)
	must(t, put(t, v, "a", key))
	t.Setenv(bus.Address, "")
	refused(t, getError(t, v, "a"), fault.Config, "not available")
	refused(t, drop(t, v, "a"), fault.Config, "not available")
	_, err := v.Check(t.Context())
	refused(t, err, fault.Config, "not available")
	t.Setenv("XDG_RUNTIME_DIR", folder)
	holds(t, v, "a", key)
}

func TestALockedKeyringIsAnErrorAndLosesNothing(t *testing.T) {
	service, collection, _ := startKeyring(t)
	v := Open(newFolder(t), nil)
	must(t, put(t, v, "a", key))
	must(t, service.Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{collection}).Err)
	_, err := v.Check(t.Context())
	refused(t, err, fault.Config, "it is locked")
	refused(t, getError(t, v, "a"), fault.Config, "it is locked")
	refused(t, put(t, v, "b", key), fault.Config, "it is locked")
	refused(t, drop(t, v, "a"), fault.Config, "it is locked")
	if entries, _ := v.List(); len(entries) != 1 || entries[0].Name != "a" {
		t.Errorf("List = %v", entries)
	}
}

func TestWithoutSecretServiceTheFilesAreUsed(t *testing.T) {
	t.Setenv(passphraseVariable, "correct horse")
	_, folder := privateBus(t)
	for _, address := range []string{os.Getenv(bus.Address), "", "unix:path=" + filepath.Join(folder, "gone")} {
		t.Setenv(bus.Address, address)
		checkLifeOfASecret(t, "file")
	}
}

func TestASilentKeyringTimesOutAndIsNotAskedForUnstoredNames(t *testing.T) {
	address, connections := silentBus(t)
	t.Setenv(bus.Address, address)
	t.Setenv(backendVariable, "")
	v := Open(newFolder(t), nil)
	v.timeout = 200 * time.Millisecond
	holds(t, v, "a", "")
	if entries, err := v.List(); len(entries) != 0 || err != nil || connections.Load() != 0 {
		t.Errorf("List = %v, %v, after %d connections", entries, err, connections.Load())
	}
	refused(t, put(t, v, "a", key), fault.Config, "did not answer")
}

func TestStartingTouchesNoBusAndKeepsTheEnvironment(t *testing.T) {
	address, connections := silentBus(t)
	programs := t.TempDir()
	launched := filepath.Join(programs, "launched")
	must(t, os.WriteFile(filepath.Join(programs, "dbus-launch"), []byte("#!/bin/sh\n: >'"+launched+"'\n"), 0o700))
	for setting, want := range map[string]string{
		bus.Address + "=" + address: address + " true\n", bus.Address + "=": " true\n", "OTHER=1": " false\n",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		program := exec.CommandContext(ctx, "/proc/self/exe")
		program.Env = []string{setting, "PATH=" + programs, "PRINT_VARIABLE=" + bus.Address}
		output, err := program.Output()
		cancel()
		if string(output) != want || err != nil {
			t.Errorf("with %s the program saw %q, %v", setting, output, err)
		}
	}
	if _, err := os.Stat(launched); err == nil || connections.Load() != 0 {
		t.Errorf("dbus-launch ran: %v; connections: %d", err == nil, connections.Load())
	}
}

func TestCollectionNamesAreUnescaped(t *testing.T) {
	for escaped, want := range map[string]string{"login": "login", "Default_5fkeyring": "Default_keyring", "my_keys": "my_keys"} {
		if got := collectionName(dbus.ObjectPath("/org/freedesktop/secrets/collection/" + escaped)); got != want {
			t.Errorf("collectionName(%s) = %s", escaped, got)
		}
	}
}
