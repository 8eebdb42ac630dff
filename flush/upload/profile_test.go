package upload_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/flush/upload"
)

// withProfiles moves the server's keys to the profile "reel", and gives the
// environment another identity and region, as an agent on Bedrock has.
func withProfiles(t *testing.T) {
	const profiles = `
[profile reel]
aws_access_key_id = %s
aws_secret_access_key = %s
region = us-east-1

[profile bedrock]
aws_access_key_id = from-the-other-profile
aws_secret_access_key = wrong

[profile empty]
region = us-east-1
`
	path := filepath.Join(t.TempDir(), "config")
	text := fmt.Sprintf(profiles, os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	t.Setenv("AWS_CONFIG_FILE", path)
	t.Setenv("AWS_PROFILE", "bedrock")
	t.Setenv("AWS_ACCESS_KEY_ID", "from-the-environment")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	t.Setenv("AWS_SESSION_TOKEN", "wrong")
	t.Setenv("AWS_REGION", "eu-west-3")
}

func TestANamedProfileWinsOverTheEnvironment(t *testing.T) {
	f := newFixture(t)
	withProfiles(t)
	for _, inEnvironment := range []string{"bedrock", "no-such-profile"} {
		t.Setenv("AWS_PROFILE", inEnvironment)
		bucket, err := upload.Open(t.Context(), upload.Config{URL: "s3://bucket", Endpoint: f.Direct, Profile: "reel"})
		must(t, err)
		must(t, bucket.Probe(t.Context(), f.options(nil).Recipients))
	}
}

func TestANamedRegionWinsOverTheProfile(t *testing.T) {
	f := newFixture(t)
	withProfiles(t)
	f.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		signature := r.Header.Get("Authorization")
		if !strings.Contains(signature, "/ap-south-1/") {
			t.Errorf("the request is signed %s", signature)
		}
		next.ServeHTTP(w, r)
	})
	bucket, err := upload.Open(t.Context(), upload.Config{URL: "s3://bucket", Endpoint: f.Endpoint, Profile: "reel", Region: "ap-south-1"})
	must(t, err)
	_, err = bucket.Logs(t.Context())
	must(t, err)
}

func TestAProfileThatIsMissingOrEmptyIsNamed(t *testing.T) {
	f := newFixture(t)
	withProfiles(t)
	for _, profile := range []string{"missing", "empty"} {
		bucket, err := upload.Open(t.Context(), upload.Config{URL: "s3://bucket", Endpoint: f.Direct, Profile: profile})
		if err == nil {
			_, err = bucket.Logs(t.Context())
		}
		if !errors.Is(err, upload.ErrCredentials) || !strings.Contains(err.Error(), fmt.Sprintf("profile %q", profile)) {
			t.Errorf("the profile %s gave %v", profile, err)
		}
	}
}
