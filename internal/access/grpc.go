package access

import (
	"context"
	"errors"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// CheckCall returns an Unauthenticated or PermissionDenied status if a gRPC call with these
// headers is not admitted.
func (p Policy) CheckCall(headers metadata.MD) error {
	first := func(key string) string {
		if values := headers[key]; len(values) > 0 {
			return values[0]
		}
		return ""
	}
	err := p.check(first("authorization"), first(":authority"), first("origin"))
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrToken):
		return status.Error(codes.Unauthenticated, err.Error())
	default:
		return status.Error(codes.PermissionDenied, err.Error())
	}
}

// UnaryInterceptor applies the policy to a gRPC server's unary calls.
func (p Policy) UnaryInterceptor() grpc.UnaryServerInterceptor {
	return func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		headers, _ := metadata.FromIncomingContext(ctx)
		if err := p.CheckCall(headers); err != nil {
			return nil, err
		}
		return next(ctx, request)
	}
}

// StreamInterceptor applies the policy to a gRPC server's streams.
func (p Policy) StreamInterceptor() grpc.StreamServerInterceptor {
	return func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
		headers, _ := metadata.FromIncomingContext(stream.Context())
		if err := p.CheckCall(headers); err != nil {
			return err
		}
		return next(server, stream)
	}
}
