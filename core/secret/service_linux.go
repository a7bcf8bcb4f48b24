package secret

import (
	"net/url"
	"path"
	"strings"

	"github.com/99designs/keyring"
	"github.com/godbus/dbus"
)

const serviceName = "org.freedesktop.secrets"

// performOnSecretService uses the default collection, which a desktop unlocks
// at login. Left alone, the library would make one with a password of its own.
func performOnSecretService(r request) (string, error) {
	connection, err := dbus.SessionBus()
	if err != nil {
		return "", errAbsent
	}
	var collection dbus.ObjectPath
	err = connection.Object(serviceName, "/org/freedesktop/secrets").
		Call("org.freedesktop.Secret.Service.ReadAlias", 0, "default").Store(&collection)
	if err != nil || collection == "/" {
		return "", errAbsent
	}
	unlessLocked := func(err error) error {
		locked, _ := connection.Object(serviceName, collection).GetProperty("org.freedesktop.Secret.Collection.Locked")
		if locked.Value() == true {
			return errLocked
		}
		return err
	}
	if r.Verb == probe {
		return "", unlessLocked(nil)
	}
	// The library waits for an unlock dialogue's signal without subscribing to it.
	connection.BusObject().Call("org.freedesktop.DBus.AddMatch", 0, "type='signal',interface='org.freedesktop.Secret.Prompt'")
	ring, err := keyring.Open(keyring.Config{
		AllowedBackends:         []keyring.BackendType{keyring.SecretServiceBackend},
		LibSecretCollectionName: collectionName(collection),
	})
	if err != nil {
		return "", err
	}
	value, err := r.performOn(ring)
	// A locked collection may hide an item, so that a removal wrongly seems to have worked.
	if err != nil || r.Verb == remove {
		return "", unlessLocked(err)
	}
	return value, nil
}

// collectionName undoes an object path's escapes, as in Default_5fkeyring.
func collectionName(collection dbus.ObjectPath) string {
	name := path.Base(string(collection))
	if decoded, err := url.PathUnescape(strings.ReplaceAll(name, "_", "%")); err == nil {
		return decoded
	}
	return name
}
