package guard

import (
	"net/http"

	"github.com/saltgate/saltgate/api"
)

// A decoded value takes up to 150 bytes, and may be sent in two. So values are counted apart from bytes:
// a body may have MaxValues, and requests that have more than manyValues share valueBudget until they end.
const (
	MaxValues   = 500_000
	manyValues  = 4096
	valueBudget = MaxValues * 3 / 2
)

// HoldValues adds to the values that a request's body is decoded into, and may wait for room.
// It fails with api.TooLarge or api.RateLimited.
func HoldValues(r *http.Request, more int) error {
	b, guarded := r.Body.(*guardedBody)
	if !guarded {
		return nil
	}
	b.values += int64(more)
	if b.values > MaxValues {
		return api.TooLarge.Errorf("the body has more than %d values", MaxValues)
	}
	if b.values <= max(manyValues, b.valueShare) {
		return nil
	}
	b.releaseValues() // It would otherwise queue behind requests that wait for its share.
	err := acquire(r.Context(), b.budgets.values, b.values)
	if err == nil {
		b.valueShare = b.values
	}
	return err
}

func (b *guardedBody) releaseValues() {
	if b.valueShare > 0 {
		b.budgets.values.Release(b.valueShare)
		b.valueShare = 0
	}
}

// LockDecoder lets one request at a time use a decoder that needs far more memory than its result, such as YAML's.
// It fails with api.RateLimited. Otherwise the caller must call done.
func LockDecoder(r *http.Request) (done func(), err error) {
	b, guarded := r.Body.(*guardedBody)
	if !guarded {
		return func() {}, nil
	}
	if err := acquire(r.Context(), b.budgets.decoder, 1); err != nil {
		return nil, err
	}
	return func() { b.budgets.decoder.Release(1) }, nil
}
