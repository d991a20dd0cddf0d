package fetch

import (
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	file := filepath.Join(t.TempDir(), "authority.pem")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(file, authority, 0o644); err != nil {
		t.Fatal(err)
	}
	var client Client
	for settings, want := range map[*Settings]error{
		{}: ErrUnreachable, {CertFile: file}: nil, {TrustedHosts: []string{"127.0.0.1"}}: nil,
		{TrustedHosts: []string{server.URL}}: nil, {TrustedHosts: []string{"127.0.0.1:1"}}: ErrUnreachable,
	} {
		client.Use(*settings)
		if _, err := client.Get(t.Context(), server.URL, "*/*", 1); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", settings, err, want)
		}
	}
}

// Whatever a netrc file or a message holds before an entry or an address, a password goes to no other host and is not
// shown.
func FuzzCredentials(f *testing.F) {
	f.Add("machine a login \"b c\" password d # e\ndefault login f\n")
	f.Add("see (https://h/t/0123456789abcdef/a?b=http://c), ")
	f.Fuzz(func(t *testing.T, text string) {
		const secret = "s3cr3t"
		if strings.Contains(text, secret) {
			return
		}
		for host, login := range parseNetrc("machine own password " + secret + "\n" + text) {
			if password, _ := login.Password(); password == secret && host != "own" {
				t.Errorf("%s gets the password", host)
			}
		}
		if shown := Redact(text + " https://me:" + secret + "@host/a"); strings.Contains(shown, secret) {
			t.Errorf("got %q", shown)
		}
	})
}
