package upload

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

var (
	// ErrCredentials reports credentials that are missing, wrong or expired.
	ErrCredentials = errors.New("bad credentials")
	// ErrDenied reports credentials that lack a permission.
	ErrDenied = errors.New("access denied")
	// ErrNoBucket reports that the bucket does not exist.
	ErrNoBucket = errors.New("no such bucket")
	// ErrUnavailable reports a failure that time may cure, after the retries.
	ErrUnavailable = errors.New("the store is unreachable or failing")
	// ErrUnconditional reports a store that overwrites in spite of If-None-Match.
	ErrUnconditional = errors.New("the store ignores If-None-Match, so two uploaders of one log could overwrite each other")
	// ErrMetadata reports an object without valid metadata.
	ErrMetadata = errors.New("no valid metadata")
	// ErrMismatch reports a body that is not what its metadata says.
	ErrMismatch = errors.New("the body does not match its digest")
	// ErrVersion reports a format that only a later release can read.
	ErrVersion = errors.New("object has a newer format; upgrade Reel")
)

// explain names the cause of a failed request, in place of the SDK's long account.
// A missing object matches fs.ErrNotExist, and a taken name fs.ErrExist.
func (b *Bucket) explain(ctx context.Context, name string, err error) error {
	if err == nil {
		return nil
	}
	var status int
	var code, detail string
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		status = response.HTTPStatusCode()
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code, detail = api.ErrorCode(), api.ErrorCode()+": "+api.ErrorMessage()
	} else if network, ok := errors.AsType[net.Error](err); ok {
		detail = network.Error()
	} else {
		detail = err.Error()
	}
	var cause error
	switch {
	case ctx.Err() != nil:
		cause = ctx.Err()
	case status == http.StatusPreconditionFailed:
		cause = fs.ErrExist
	case code == "NoSuchBucket":
		cause = fmt.Errorf("%w; create it, or correct the URL", ErrNoBucket)
	case status == http.StatusUnauthorized, isCredentialCode(code):
		cause = fmt.Errorf("%w (%s); check the access key, secret and token", ErrCredentials, detail)
	case status == http.StatusForbidden:
		cause = fmt.Errorf("%w (%s); Reel needs s3:PutObject, s3:GetObject and s3:ListBucket", ErrDenied, detail)
	case code == "NoSuchKey", code == "NotFound":
		cause = fs.ErrNotExist
	case status == http.StatusMovedPermanently, code == "AuthorizationHeaderMalformed":
		cause = fmt.Errorf("wrong region or endpoint (%s)", detail)
	case status < http.StatusBadRequest, status >= http.StatusInternalServerError, retried(status), code == "RequestTimeout":
		cause = fmt.Errorf("%w (%s)", ErrUnavailable, detail)
	default:
		cause = errors.New(detail)
	}
	return fmt.Errorf("%s: %w", b.URL(name), cause)
}

func isCredentialCode(code string) bool {
	switch code {
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "TokenRefreshRequired", "XAdminUserNotFound":
		return true
	default:
		return false
	}
}

// retried adds to the SDK's own list. A 409 means that a rival's PUT is in flight.
func retried(status int) bool {
	return status == http.StatusConflict || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}
