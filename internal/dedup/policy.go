package dedup

import (
	"context"
	"time"
)

// Mode says what counts as a duplicate.
type Mode string

// The modes.
const (
	// Request drops a request equal to a stored one, if its content shows that it must be a retry.
	Request Mode = "request"
	// Record drops a record equal to one that an earlier request stored.
	Record Mode = "record"
)

// DefaultWindow outlasts the retries of the OpenTelemetry SDKs and of a collector's default queue.
const DefaultWindow = time.Hour

// Policy is what a pipeline asks of Admit. It travels with each request, so it is also the place
// for whatever a source knows about that one delivery.
type Policy struct {
	Mode Mode
	// Window is how long an identity is remembered after its data was stored.
	Window time.Duration
	// OnDuplicate, if set, is told how many records were dropped.
	OnDuplicate func(ctx context.Context, records int)
}

type policyKey struct{}

// WithPolicy returns a context under which Admit follows the policy.
func WithPolicy(ctx context.Context, policy Policy) context.Context {
	return context.WithValue(ctx, policyKey{}, policy)
}

// PolicyFrom returns the policy that ctx carries, if any.
func PolicyFrom(ctx context.Context) (Policy, bool) {
	policy, ok := ctx.Value(policyKey{}).(Policy)
	return policy, ok
}

func (p Policy) dropped(ctx context.Context, records int) {
	if p.OnDuplicate != nil && records > 0 {
		p.OnDuplicate(ctx, records)
	}
}
