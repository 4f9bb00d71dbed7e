package guardextension

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/openwit/openwit/internal/supervise"
)

// GetGRPCServerOptions returns the OTLP/gRPC middleware. An interceptor runs only after the
// message is read and decoded, so senders are judged in a tap and decoding is supervised apart.
func (g *guard) GetGRPCServerOptions(context.Context) ([]grpc.ServerOption, error) {
	return []grpc.ServerOption{
		grpc.InTapHandle(g.admitCall),
		grpc.ForceServerCodecV2(supervisedCodec{encoding.GetCodecV2(proto.Name), g.supervisor}),
		grpc.ChainUnaryInterceptor(g.superviseCall),
	}, nil
}

func (g *guard) admitCall(ctx context.Context, call *tap.Info) (context.Context, error) {
	err := g.policy.CheckCall(call.Header)
	if status.Code(err) == codes.Unauthenticated {
		g.countRefusal(ctx, reasonToken)
	} else if err != nil {
		g.countRefusal(ctx, reasonForeign)
	}
	return ctx, err
}

func (g *guard) superviseCall(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (response any, err error) {
	panicked := g.supervisor.Do("an OTLP request", func() error {
		response, err = next(ctx, request)
		return nil
	})
	if panicked != nil {
		return nil, status.Error(codes.Internal, panicked.Error())
	}
	return response, err
}

type supervisedCodec struct {
	encoding.CodecV2
	supervisor supervise.Supervisor
}

func (c supervisedCodec) Unmarshal(data mem.BufferSlice, message any) error {
	return c.supervisor.Do("decoding an OTLP request", func() error { return c.CodecV2.Unmarshal(data, message) })
}
