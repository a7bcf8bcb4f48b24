package golden

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func tarball(files map[string]string) string {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for name, content := range files {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))})
		_, _ = io.WriteString(archive, content)
	}
	_, _ = archive.Close(), zipped.Close()
	return packed.String()
}

func zipOf(files map[string]string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range files {
		file, _ := archive.Create(name)
		_, _ = io.WriteString(file, content)
	}
	_ = archive.Close()
	return packed.String()
}

// registries serves a package named greet to npm, pip, go and cargo. Each says where it is from.
func registries() http.Handler {
	const module, wheel = "module example.com/greet\n", "greet-1.0-py3-none-any.whl"
	crate := tarball(map[string]string{
		"greet-1.0.0/Cargo.toml": "[package]\nname = 'greet'\nversion = '1.0.0'\n", "greet-1.0.0/src/lib.rs": "// hello from cargo",
	})
	pages := map[string]string{
		"/npm/greet": `{"name":"greet","dist-tags":{"latest":"1.0.0"},` +
			`"versions":{"1.0.0":{"name":"greet","version":"1.0.0","dist":{"tarball":"ORIGIN/npm/greet.tgz"}}}}`,
		"/npm/greet.tgz": tarball(map[string]string{
			"package/package.json": `{"name":"greet","version":"1.0.0"}`, "package/index.js": "// hello from npm",
		}),
		"/pip/greet/": `<!DOCTYPE html><a href="/pip/` + wheel + `">` + wheel + `</a>`,
		"/pip/" + wheel: zipOf(map[string]string{
			"greet.py": "# hello from pip", "greet-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
			"greet-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", "greet-1.0.dist-info/RECORD": "",
		}),
		"/go/example.com/greet/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"/go/example.com/greet/@v/v1.0.0.mod":  module,
		"/go/example.com/greet/@v/v1.0.0.zip": zipOf(map[string]string{
			"example.com/greet@v1.0.0/go.mod": module, "example.com/greet@v1.0.0/greet.go": "package greet // hello from go",
		}),
		"/cargo/config.json":          `{"dl":"ORIGIN/cargo"}`,
		"/cargo/gr/ee/greet":          fmt.Sprintf(`{"name":"greet","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, sha256.Sum256([]byte(crate))),
		"/cargo/greet/1.0.0/download": crate,
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, found := pages[r.URL.Path]
		origin := "http://" + r.Host
		if r.TLS != nil {
			origin = "https://" + r.Host
		}
		switch {
		case !found:
			http.NotFound(w, r)
		case page[0] == '{':
			_, _ = io.WriteString(w, strings.ReplaceAll(page, "ORIGIN", origin))
		default:
			_, _ = io.WriteString(w, page)
		}
	})
}

// mirrorAddress is reserved for documentation. Only a test's own proxy leads to it.
const mirrorAddress = "192.0.2.10"

// companyNetwork starts a proxy that wants a password, and behind it the registries, whose certificate nobody else trusts.
func companyNetwork(t *testing.T) (proxyURL, certificate string) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "mirror"}, IPAddresses: []net.IP{net.ParseIP(mirrorAddress)},
		// Through a proxy, Node checks a certificate for an address against this name.
		DNSNames:  []string{"localhost"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		t.Fatal(err)
	}
	mirror := httptest.NewUnstartedServer(registries())
	mirror.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}}}
	mirror.StartTLS()
	t.Cleanup(mirror.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != mirrorAddress+":443" || r.Header.Get("Proxy-Authorization") == "" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		server, err := net.Dial("tcp", mirror.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}))
	t.Cleanup(proxy.Close)
	return strings.Replace(proxy.URL, "//", "//me:hunter2@", 1), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
}
