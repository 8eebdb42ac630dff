package bucket

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"filippo.io/age"

	"github.com/reel/reel/ring/durable"
)

// WriteNewIdentity makes a secret key in a new file, and returns its recipient.
func WriteNewIdentity(path string) (recipient string, err error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return "", err
	}
	recipient = identity.Recipient().String()
	text := fmt.Sprintf("# created: %s\n# public key: %s\n%s\n", time.Now().Format(time.RFC3339), recipient, identity)
	err = durable.PublishBytes(path, []byte(text))
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s already exists, and may be the only key to earlier uploads", path)
	}
	return recipient, err
}

// ReadIdentities returns the secret keys in the files. Its errors never quote a key.
func ReadIdentities(paths []string) ([]age.Identity, error) {
	var all []age.Identity
	for _, path := range paths {
		identities, err := readIdentityFile(path)
		if err != nil {
			return nil, err
		}
		all = append(all, identities...)
	}
	return all, nil
}

func readIdentityFile(path string) ([]age.Identity, error) {
	if strings.Contains(path, "AGE-SECRET-KEY-") {
		return nil, errors.New("--identity takes the name of a file, and not the key itself")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// The parser's own message can quote the line, which may be most of a secret.
	lines := strings.FieldsFunc(strings.TrimPrefix(string(text), "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	identities, err := age.ParseIdentities(strings.NewReader(strings.Join(lines, "\n")))
	if err != nil {
		return nil, fmt.Errorf("%s is not a UTF-8 file of age secret keys, which start with AGE-SECRET-KEY-", path)
	}
	return identities, nil
}
