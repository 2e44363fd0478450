package remote

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// SecretVariable is the environment variable that may hold the secret.
const SecretVariable = "QUERN_TOKEN"

// minSecretSize keeps out secrets that could be guessed from the public key.
const minSecretSize = 16

// A Secret admits processes to a job.
type Secret string

// String keeps the secret out of logs.
func (Secret) String() string { return "(secret)" }

// NewSecret returns a random secret.
func NewSecret() Secret { return Secret(rand.Text()) }

// SecretFromEnvironment returns the secret that the process was started with,
// if any, and removes it so that no child process inherits it.
var SecretFromEnvironment = sync.OnceValue(func() Secret {
	defer os.Unsetenv(SecretVariable)
	return Secret(strings.TrimSpace(os.Getenv(SecretVariable)))
})

// DefaultSecretFile is where the secret is when the user names none.
func DefaultSecretFile() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no place for the job's secret (%w): set %s or --token-file", err, SecretVariable)
	}
	return filepath.Join(dir, "quern", "token"), nil
}

// ReadSecret reads a secret from a file.
func ReadSecret(path string) (Secret, error) {
	text, err := os.ReadFile(path)
	return Secret(strings.TrimSpace(string(text))), err
}

// ReadOrCreateSecret reads path, after writing a new secret there if it is missing.
func ReadOrCreateSecret(path string) (Secret, error) {
	if secret, err := ReadSecret(path); !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// A link makes the file appear whole, and only once.
	temp := path + "." + rand.Text()
	defer os.Remove(temp)
	if err := os.WriteFile(temp, []byte(string(NewSecret())+"\n"), 0o600); err != nil {
		return "", err
	}
	if err := os.Link(temp, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return ReadSecret(path)
}
