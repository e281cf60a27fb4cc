package environ

import (
	"context"
	"sync/atomic"

	endpoints "github.com/aws/smithy-go/endpoints"
)

// Resolver finds a service's endpoint from its parameters P.
type Resolver[P any] interface {
	ResolveEndpoint(context.Context, P) (endpoints.Endpoint, error)
}

// Remember returns a resolver that keeps the first answer of rules, which the SDK would work through for every call.
// It is for a client whose calls all go to one endpoint, as those to one table or one region's Lambda do.
func Remember[P any](rules Resolver[P]) Resolver[P] { return &remembering[P]{rules: rules} }

type remembering[P any] struct {
	rules Resolver[P]
	known atomic.Pointer[endpoints.Endpoint]
}

func (r *remembering[P]) ResolveEndpoint(ctx context.Context, parameters P) (endpoints.Endpoint, error) {
	if known := r.known.Load(); known != nil {
		return *known, nil
	}
	endpoint, err := r.rules.ResolveEndpoint(ctx, parameters)
	if err == nil {
		r.known.Store(&endpoint)
	}
	return endpoint, err
}
