package loki

import (
	"context"
	"errors"
	"net/http"
)

// Prove checks the address, the tenant and the account with a push of no streams, which stores nothing.
func Prove(ctx context.Context, options Options) error {
	c, err := newClient(options)
	if err != nil {
		return err
	}
	_, err = c.send(ctx, []byte(`{"streams":[]}`), 0)
	// Older versions of Loki accept such a push. Newer ones refuse it with this status, once they have accepted the tenant.
	if refused, ok := errors.AsType[*statusError](err); ok && refused.status == http.StatusUnprocessableEntity {
		return nil
	}
	return err
}
