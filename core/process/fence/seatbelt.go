package fence

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// seatbeltArgs are the options of sandbox-exec. A path is only ever a parameter,
// so that no file's name can add a rule. Of the rules that match, the last wins.
func seatbeltArgs(l layout, pinned []string) (args []string) {
	profile := []string{
		`(version 1)`, `(allow default)`, `(deny file-write*)`,
		`(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))`,
		// The system marks the terminals that a program opens itself. The person's other terminals stay closed.
		`(allow file-write* (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))`,
		// Each of these would have another process do the work, outside the fence.
		`(deny appleevent-send)`, `(deny lsopen)`, `(deny job-creation)`,
		`(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc") (global-name "com.apple.secd"))`,
		`(deny network*)`,
	}
	rule := func(form string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprintf("P%d", len(args)/2)
			args = append(args, "-D", name+"="+path)
			profile = append(profile, fmt.Sprintf(form, `(param "`+name+`")`))
		}
	}
	if l.Network {
		profile = append(profile, `(allow network-bind network-inbound (local ip "*:*"))`, `(allow network-outbound (remote ip "*:*"))`,
			`(allow network-outbound (literal "/private/var/run/mDNSResponder"))`)
	} else {
		profile = append(profile, `(allow network-bind network-inbound (local ip "localhost:*"))`, `(allow network-outbound (remote ip "localhost:*"))`)
	}
	if l.closedPort != 0 {
		profile = append(profile, fmt.Sprintf(`(deny network-outbound (remote ip "localhost:%d"))`, l.closedPort))
	}
	l.Writable = append(slices.Clone(l.Writable), l.Temp)
	forms := map[access]string{
		private:   `(deny file-read* (subpath %s))`,
		readOnly:  `(allow file-read* (subpath %s))`,
		readWrite: `(allow file-read* file-write* network* (subpath %s))`,
		closed:    `(deny file-read* file-write* network* (subpath %s))`,
		granted:   `(allow file-read* (subpath %s))`,
	}
	for _, r := range l.rules() {
		rule(forms[r.Access], r.Path)
	}
	// Programs resolve their paths step by step, and list the folders above the project.
	profile = append(profile, `(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))`)
	for above := path.Dir(l.Project); len(above) > 1; above = path.Dir(above) {
		rule(`(allow file-read* (literal %s))`, above)
	}
	rule(`(deny file-write-unlink (literal %s))`, slices.Concat(l.Writable, pinned)...)
	rule(`(deny file-write* (subpath %s))`, l.Guarded...)
	return append(args, "-p", strings.Join(profile, "\n"))
}
