package upload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const (
	attempts   = 4
	maxBackoff = 2 * time.Second
	// rateLimitPause is added to the back-off after a 429. R2 takes one write a second to a key.
	rateLimitPause = time.Second
	// answerLimit is how long one attempt waits for a connection, or for a reply to begin.
	answerLimit = 10 * time.Second

	defaultRegion = "us-east-1"
)

// newClient makes no request.
func newClient(ctx context.Context, config Config) (*s3.Client, error) {
	settings, err := loadSettings(ctx, config)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		if config.Endpoint != "" {
			o.BaseEndpoint = &config.Endpoint
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		o.Retryer = newRetryer()
		o.APIOptions = append(o.APIOptions, leaveAcceptEncodingUnsigned)
		// R2's documents disagree on the x-amz-checksum headers, and agree on Content-MD5.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	if settings.Region == "auto" && client.Options().BaseEndpoint == nil {
		return nil, errors.New(`AWS has no region "auto"; set upload.region to the bucket's, or upload.endpoint for another store`)
	}
	return client, nil
}

// loadSettings reads the AWS files and variables, and puts config above them.
func loadSettings(ctx context.Context, config Config) (aws.Config, error) {
	settings, err := awsconfig.LoadDefaultConfig(ctx,
		awsconfig.WithHTTPClient(newHTTPClient()),
		awsconfig.WithLogger(logging.Nop{}),
		awsconfig.WithRegion(config.Region),
		awsconfig.WithSharedConfigProfile(config.Profile),
	)
	if missing, ok := errors.AsType[awsconfig.SharedConfigProfileNotExistError](err); ok {
		return aws.Config{}, fmt.Errorf(`%w: the AWS settings have no profile %q; add it with "aws configure --profile", or name another in upload.profile`,
			ErrCredentials, missing.Profile)
	}
	if err != nil {
		return aws.Config{}, fmt.Errorf("AWS settings: %w", err)
	}
	// The SDK prefers a named profile's credentials to the environment's, but not its region.
	if config.Profile != "" {
		settings.Region = cmp.Or(config.Region, profileRegion(settings), settings.Region)
	}
	settings.Region = cmp.Or(settings.Region, defaultRegion)
	return settings, nil
}

func profileRegion(settings aws.Config) string {
	for _, source := range settings.ConfigSources {
		if profile, ok := source.(awsconfig.SharedConfig); ok {
			return profile.Region
		}
	}
	return ""
}

func newHTTPClient() *awshttp.BuildableClient {
	client := awshttp.NewBuildableClient()
	client = client.WithTransportOptions(func(t *http.Transport) {
		t.ResponseHeaderTimeout = answerLimit
		t.MaxIdleConnsPerHost = 32
	})
	return client.WithDialerOptions(func(d *net.Dialer) { d.Timeout = answerLimit })
}

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attempts
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(backoff)
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if retried(statusOf(err)) {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		}))
	})
}

func backoff(attempt int, err error) (time.Duration, error) {
	longest := min(maxBackoff, 100*time.Millisecond<<attempt)
	pause := longest/2 + rand.N(longest/2)
	if statusOf(err) == http.StatusTooManyRequests {
		pause += rateLimitPause
	}
	return pause, nil
}

// leaveAcceptEncodingUnsigned sets the header after the request is signed, where the SDK
// sets it before. Google Cloud Storage changes it in transit, which would void the signature.
func leaveAcceptEncodingUnsigned(stack *middleware.Stack) error {
	setHeader, err := stack.Finalize.Remove("DisableAcceptEncodingGzip")
	if err != nil {
		return err
	}
	return stack.Finalize.Add(setHeader, middleware.After)
}

// statusOf returns the HTTP status of a failed request, or 0 if no reply came.
func statusOf(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}
