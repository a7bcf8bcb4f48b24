package fence

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// writeFence is the mechanism that the write_fence setting adds.
func writeFence() *mechanism {
	return &mechanism{
		name: "a restricted token", wrap: withRestrictedToken,
		notes: func(name Name, _ bool) string {
			if name == Writes {
				return "folders that Everyone may write to stay open"
			}
			return "a restricted token only stops writes outside the project"
		},
	}
}

// withRestrictedToken lets the program write only where one of a few identities
// may too. Each writable folder has an identity of its own, so the entry that
// stays in its access list opens nothing to another project's commands.
func withRestrictedToken(cmd *exec.Cmd, l layout) (func(), error) {
	var own windows.Token
	const rights = windows.TOKEN_DUPLICATE | windows.TOKEN_QUERY | windows.TOKEN_ASSIGN_PRIMARY | windows.TOKEN_ADJUST_DEFAULT
	if err := windows.OpenProcessToken(windows.CurrentProcess(), rights, &own); err != nil {
		return nil, err
	}
	defer own.Close()
	everyone, err := windows.CreateWellKnownSid(windows.WinWorldSid)
	if err != nil {
		return nil, err
	}
	groups, err := own.GetTokenGroups()
	if err != nil {
		return nil, err
	}
	// Without these two a program cannot open its desktop or the null device.
	identities := []windows.SIDAndAttributes{{Sid: everyone}}
	for _, group := range groups.AllGroups() {
		if group.Attributes&windows.SE_GROUP_LOGON_ID == windows.SE_GROUP_LOGON_ID {
			identities = append(identities, windows.SIDAndAttributes{Sid: group.Sid})
		}
	}
	for _, folder := range append(l.Writable[:len(l.Writable):len(l.Writable)], l.Temp) {
		identity, err := admit(folder)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", folder, err)
		}
		identities = append(identities, windows.SIDAndAttributes{Sid: identity})
	}
	const disableMaxPrivilege, asStandardUser, writeRestricted = 0x1, 0x4, 0x8
	var token windows.Token
	if ok, _, err := windows.NewLazySystemDLL("advapi32.dll").NewProc("CreateRestrictedToken").Call(uintptr(own),
		disableMaxPrivilege|asStandardUser|writeRestricted, 0, 0, 0, 0,
		uintptr(len(identities)), uintptr(unsafe.Pointer(&identities[0])), uintptr(unsafe.Pointer(&token))); ok == 0 {
		return nil, err
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Token, cmd.SysProcAttr.CreationFlags = syscall.Token(token), windows.CREATE_NO_WINDOW
	return func() { _ = token.Close() }, ownObjects(token, identities[len(identities)-1].Sid)
}

// ownObjects lets the program write to the pipes and processes that it makes.
func ownObjects(token windows.Token, identity *windows.SID) error {
	user, err := token.GetTokenUser()
	if err != nil {
		return err
	}
	descriptor, err := windows.SecurityDescriptorFromString(fmt.Sprintf("D:(A;;GA;;;SY)(A;;GA;;;%s)(A;;GA;;;%s)", user.User.Sid, identity))
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	return windows.SetTokenInformation(token, windows.TokenDefaultDacl, (*byte)(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)))
}

// admit returns a folder's identity, and adds it to the folder's access list
// the first time, which Windows then passes down to every file.
func admit(folder string) (*windows.SID, error) {
	sum := sha256.Sum256([]byte("localagent " + strings.ToLower(folder)))
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(sum[4*i:]) }
	name := fmt.Sprintf("S-1-5-21-%d-%d-%d-%d", part(0), part(1), part(2), part(3))
	identity, err := windows.StringToSid(name)
	if err != nil {
		return nil, err
	}
	descriptor, err := windows.GetNamedSecurityInfo(folder, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || strings.Contains(descriptor.String(), name) {
		return identity, err
	}
	list, _, err := descriptor.DACL()
	if err != nil || list == nil {
		return identity, nil // with no list, everyone may write already
	}
	var pinner runtime.Pinner
	pinner.Pin(identity)
	defer pinner.Unpin()
	list, err = windows.ACLFromEntries([]windows.EXPLICIT_ACCESS{{
		AccessPermissions: windows.FILE_GENERIC_READ | windows.FILE_GENERIC_WRITE | windows.FILE_GENERIC_EXECUTE | windows.DELETE,
		AccessMode:        windows.GRANT_ACCESS, Inheritance: windows.SUB_CONTAINERS_AND_OBJECTS_INHERIT,
		Trustee: windows.TRUSTEE{TrusteeForm: windows.TRUSTEE_IS_SID, TrusteeValue: windows.TrusteeValueFromSID(identity)},
	}}, list)
	if err != nil {
		return nil, err
	}
	return identity, windows.SetNamedSecurityInfo(folder, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}
