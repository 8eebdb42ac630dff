package upload

import (
	"errors"
	"net/http"
	"testing"
	"time"

	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// R2 takes one write a second to a key, and the probe writes one twice.
func TestARetryAfterTooManyRequestsWaitsASecond(t *testing.T) {
	limited := &smithyhttp.ResponseError{
		Response: &smithyhttp.Response{Response: &http.Response{StatusCode: http.StatusTooManyRequests}},
		Err:      errors.New("too many requests"),
	}
	pause, err := newRetryer().RetryDelay(1, limited)
	if err != nil || pause < time.Second {
		t.Errorf("the pause is %v, %v", pause, err)
	}
}
