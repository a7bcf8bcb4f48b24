package secret

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/99designs/keyring"

	"localagent/core/fault"
	"localagent/core/store"
)

const (
	passphraseVariable = "LOCALAGENT_KEYRING_PASSPHRASE"
	keyringFolder      = "keyring"
)

func (v *Vault) performOnFile(r request) (string, error) {
	file := keyringFolder + "/" + r.Key
	switch {
	case r.Verb == remove:
		return "", v.data.Remove(file)
	case r.Verb == get && !v.data.Exists(file):
		return "", keyring.ErrKeyNotFound
	}
	keys, err := v.fileKeys()
	if err != nil {
		return "", err
	}
	if r.Verb == probe && (len(keys) == 0 || v.ask != nil && os.Getenv(passphraseVariable) == "") {
		return "", nil
	}
	passphrase, err := v.unlock(keys)
	if err != nil {
		return "", err
	}
	value, err := v.withPassphrase(passphrase, r)
	switch {
	case err == nil && r.Verb == set:
		return "", v.sync(file)
	case err == nil || errors.Is(err, keyring.ErrKeyNotFound):
		return value, err
	case r.Verb == set:
		return "", fault.New(fault.Failed, "Could not write to the encrypted keyring: %w.", err).
			WithHint("Check that %s can be written to.", v.data.Path(keyringFolder))
	}
	return "", fault.New(fault.Damaged, "%s cannot be read or decrypted.", v.data.Path(file)).
		WithHint("Store the secret again with: localagent secret set NAME")
}

// fileKeys lists the encrypted files that the index knows and that still exist.
func (v *Vault) fileKeys() ([]string, error) {
	stored, err := v.load()
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, r := range stored.Secrets {
		if r.Backend == encryptedFile && v.data.Exists(keyringFolder+"/"+r.key()) {
			keys = append(keys, r.key())
		}
	}
	return keys, nil
}

// unlock returns the passphrase after checking it against one of the files. The library would encrypt
// a new file with any passphrase, even a mistyped one.
func (v *Vault) unlock(keys []string) (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	passphrase := v.passphrase
	if passphrase == "" {
		var err error
		passphrase, err = v.obtainPassphrase(len(keys) == 0)
		if err != nil {
			return "", err
		}
	}
	proved := len(keys) == 0
	for i := 0; i < len(keys) && !proved; i++ {
		_, err := v.withPassphrase(passphrase, request{Verb: get, Key: keys[i]})
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return "", fault.New(fault.Failed, "Could not read the encrypted keyring: %w.", err).WithHint("Check the file's permissions.")
		}
		if errors.Is(err, keyring.ErrKeyNotFound) {
			return passphrase, nil // replaced meanwhile; the caller rereads the index
		}
		proved = err == nil
	}
	if !proved {
		v.passphrase = ""
		return "", fault.New(fault.Config, "The keyring's passphrase is wrong, or its files are damaged.").
			WithHint("Try again, and check %s if it is set. To start afresh, remove each secret with: localagent secret delete NAME",
				passphraseVariable)
	}
	v.passphrase = passphrase
	return passphrase, nil
}

func (v *Vault) obtainPassphrase(isNew bool) (string, error) {
	if passphrase := os.Getenv(passphraseVariable); strings.TrimSpace(passphrase) != "" {
		return passphrase, nil
	}
	if v.ask == nil {
		return "", fault.New(fault.Config, "The encrypted keyring needs a passphrase, and there is no terminal to ask on.").
			WithHint("Set %s, or run this in a terminal.", passphraseVariable)
	}
	prompt := "Passphrase of the encrypted keyring:"
	if isNew {
		prompt = "Choose a passphrase for the encrypted keyring:"
	}
	passphrase, err := v.ask(prompt)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(passphrase) == "" {
		return "", fault.New(fault.Invalid, "The passphrase is empty.").WithHint("Try again, and type a passphrase.")
	}
	if !isNew {
		return passphrase, nil
	}
	again, err := v.ask("Type the passphrase again:")
	if err == nil && again != passphrase {
		err = fault.New(fault.Invalid, "The two passphrases differ.").WithHint("Try again. Nothing was stored.")
	}
	return passphrase, err
}

func (v *Vault) withPassphrase(passphrase string, r request) (value string, err error) {
	defer func() {
		// The library's decoder panics on some damaged files.
		if recover() != nil {
			err = errors.New("the file is damaged")
		}
	}()
	ring, err := keyring.Open(keyring.Config{
		AllowedBackends:  []keyring.BackendType{keyring.FileBackend},
		FileDir:          v.data.Path(keyringFolder),
		FilePasswordFunc: keyring.FixedStringPrompt(passphrase),
	})
	if err != nil {
		return "", err
	}
	return r.performOn(ring)
}

// sync puts a file on the disk before the index names it; the library does not.
func (v *Vault) sync(name string) error {
	return store.RetryIfLocked(func() error {
		file, err := v.data.OpenFile(name, os.O_WRONLY)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close(), store.SyncFolder(v.data.Path(keyringFolder)))
	})
}
