package upload

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/reel/reel/codec"
)

const (
	attempts   = 4
	maxBackoff = 2 * time.Second
	// answerLimit is how long one attempt waits for a connection, or for a reply to begin.
	answerLimit = 10 * time.Second
	// A request with all its attempts gets baseLimit, and time for its body at this rate.
	baseLimit             = 2 * time.Minute
	slowestBytesPerSecond = 16 << 10

	maxObjectBytes = codec.MaxPayloadBytes + 64<<20
)

// Config says where the bucket is. Credentials come from the usual AWS sources.
type Config struct {
	// URL is s3://BUCKET or s3://BUCKET/PREFIX.
	URL string
	// Endpoint is for a store other than AWS.
	Endpoint string
	// Region defaults to that of the AWS settings, or else us-east-1.
	Region string
}

// Bucket is a prefix in a bucket.
type Bucket struct {
	client       *s3.Client
	name, prefix string
}

// Open checks the configuration. It makes no request.
func Open(ctx context.Context, config Config) (*Bucket, error) {
	location, isS3 := strings.CutPrefix(config.URL, "s3://")
	name, prefix, _ := strings.Cut(location, "/")
	if !isS3 || name == "" {
		return nil, fmt.Errorf("upload URL %q is not of the form s3://BUCKET/PREFIX", config.URL)
	}
	if u, err := url.Parse(config.Endpoint); config.Endpoint != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("upload endpoint %q is not of the form https://HOST", config.Endpoint)
	}
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
	}
	transport := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.ResponseHeaderTimeout, t.MaxIdleConnsPerHost = answerLimit, 32
	}).WithDialerOptions(func(d *net.Dialer) { d.Timeout = answerLimit })
	settings, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithHTTPClient(transport), awsconfig.WithLogger(logging.Nop{}), awsconfig.WithRegion(config.Region))
	if err != nil {
		return nil, fmt.Errorf("AWS settings: %w", err)
	}
	return &Bucket{name: name, prefix: prefix, client: s3.NewFromConfig(settings, func(o *s3.Options) {
		if config.Endpoint != "" {
			o.BaseEndpoint = &config.Endpoint
		}
		o.Region, o.UsePathStyle, o.Retryer = cmp.Or(o.Region, "us-east-1"), o.BaseEndpoint != nil, newRetryer()
		// R2's documents disagree on the x-amz-checksum headers, and agree on Content-MD5.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})}, nil
}

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = attempts, ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			pause := min(maxBackoff, 100*time.Millisecond<<attempt)
			return pause/2 + rand.N(pause/2), nil
		})
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && retried(response.HTTPStatusCode()) {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		}))
	})
}

// URL returns the address of a name under the prefix.
func (b *Bucket) URL(name string) string { return "s3://" + b.name + "/" + b.prefix + name }

// request runs call within the time that a body of that size may take, and explains its error.
func (b *Bucket) request(ctx context.Context, name string, bodyBytes int64, call func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, baseLimit+time.Duration(bodyBytes/slowestBytesPerSecond)*time.Second)
	defer cancel()
	if _, err := b.client.Options().Credentials.Retrieve(limited); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s: %w: none were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE (%s)", b.URL(""), ErrCredentials, err.Error())
	}
	return b.explain(ctx, name, call(limited))
}

// put creates an object. If the name is taken, the error matches fs.ErrExist.
func (b *Bucket) put(ctx context.Context, name string, metadata map[string]string, body []byte) error {
	sum := md5.Sum(body)
	return b.request(ctx, name, int64(len(body)), func(ctx context.Context) error {
		_, err := b.client.PutObject(ctx, &s3.PutObjectInput{
			Bucket: &b.name, Key: aws.String(b.prefix + name), Body: bytes.NewReader(body), Metadata: metadata,
			IfNoneMatch: aws.String("*"), ContentMD5: aws.String(base64.StdEncoding.EncodeToString(sum[:])),
		})
		return err
	})
}

// Stat returns an object's metadata.
func (b *Bucket) Stat(ctx context.Context, o Object) (Metadata, error) {
	var head *s3.HeadObjectOutput
	if err := b.request(ctx, o.Name(), 0, func(ctx context.Context) (err error) {
		head, err = b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: aws.String(b.prefix + o.Name())})
		return err
	}); err != nil {
		return Metadata{}, err
	}
	return b.parseMetadata(o, head.Metadata)
}

// Fetch returns an object's body, still encrypted, once it matches its digest.
func (b *Bucket) Fetch(ctx context.Context, o Object) (Metadata, []byte, error) {
	var fields map[string]string
	body := bytes.NewBuffer(make([]byte, 0, min(o.SizeBytes, maxObjectBytes)+bytes.MinRead))
	if err := b.request(ctx, o.Name(), o.SizeBytes, func(ctx context.Context) (err error) {
		for range attempts { // the SDK's retries end where the body begins
			var got *s3.GetObjectOutput
			if got, err = b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: aws.String(b.prefix + o.Name())}); err != nil {
				break
			}
			body.Reset()
			_, err = body.ReadFrom(io.LimitReader(got.Body, maxObjectBytes))
			if fields = got.Metadata; errors.Join(err, got.Body.Close()) == nil {
				break
			}
		}
		return err
	}); err != nil {
		return Metadata{}, nil, err
	}
	m, err := b.parseMetadata(o, fields)
	if err == nil && digest(body.Bytes()) != m.BodySHA256 {
		err = fmt.Errorf("%s: %w", b.URL(o.Name()), ErrMismatch)
	}
	return m, body.Bytes(), err
}
