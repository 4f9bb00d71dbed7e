package unflushed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/openwit/openwit/internal/access"
	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/supervise"
)

// maxRequestBytes is far above any ticket.
const maxRequestBytes = 64 << 10

// Source is the store that a Server serves.
type Source interface {
	WAL() catalog.WAL
	Batches(table schema.Table) []*batch.Batch
	Flush(ctx context.Context) error
}

// Server is the Flight listener of one store.
type Server struct {
	listener   net.Listener
	address    string
	grpc       *grpc.Server
	supervisor supervise.Supervisor
	serving    sync.WaitGroup
}

// Listen binds the endpoint. Callers wait until Serve.
func Listen(ctx context.Context, endpoint string, policy access.Policy, supervisor supervise.Supervisor) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", endpoint)
	if err != nil {
		return nil, fmt.Errorf("listen for Arrow Flight on %s: %w", endpoint, err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	s := &Server{listener: listener, address: bound.String(), supervisor: supervisor}
	if bound.IP.IsUnspecified() {
		host, err := os.Hostname()
		if err != nil {
			return nil, errors.Join(fmt.Errorf("find this machine's name, to tell others of %s: %w", endpoint, err), listener.Close())
		}
		s.address = net.JoinHostPort(host, strconv.Itoa(bound.Port))
		policy.AllowedHosts = append([]string{host}, policy.AllowedHosts...)
	}
	s.grpc = grpc.NewServer(
		grpc.UnaryInterceptor(policy.UnaryInterceptor()),
		grpc.ChainStreamInterceptor(s.recoverStream, policy.StreamInterceptor()),
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.MaxSendMsgSize(maxMessageBytes),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second}),
		grpc.WaitForHandlers(true),
	)
	return s, nil
}

// Address is where other processes reach the server.
func (s *Server) Address() string { return s.address }

// Serve starts answering, in the background.
func (s *Server) Serve(source Source) {
	answers := &service{source: source}
	for _, table := range schema.Tables {
		answers.schemas[table] = schemaMessage(table)
	}
	flight.RegisterFlightServiceServer(s.grpc, answers)
	s.serving.Go(func() {
		err := s.supervisor.Do("flight", func() error { return s.grpc.Serve(s.listener) })
		if err != nil && !errors.Is(err, grpc.ErrServerStopped) && s.supervisor.Logger != nil {
			s.supervisor.Logger.Error("The Arrow Flight listener failed", zap.Error(err))
		}
	})
}

// Close frees the port and ends every call.
func (s *Server) Close() {
	s.grpc.Stop()
	s.serving.Wait()
	_ = s.listener.Close() // Serve closes it, if it ran.
}

func (s *Server) recoverStream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
	return s.supervisor.Do("flight", func() error { return next(server, stream) })
}

type service struct {
	flight.BaseFlightServer
	source  Source
	schemas [len(schema.Tables)]*flight.FlightData
}

func (s *service) accept(data []byte) (request, error) {
	r, err := decodeRequest(data)
	if err != nil {
		return r, status.Error(codes.InvalidArgument, err.Error())
	}
	if wal := s.source.WAL(); r.WAL != wal.ID || r.Epoch != wal.Epoch {
		return r, status.Error(codes.FailedPrecondition, "another write-ahead log, or another run of it, is at this address now")
	}
	return r, nil
}

func (s *service) DoGet(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	r, err := s.accept(ticket.Ticket)
	if err != nil {
		return err
	}
	table, known := schema.ParseTable(r.Table)
	if !known {
		return status.Errorf(codes.InvalidArgument, "no table is called %.80q", r.Table)
	}
	if err := stream.Send(s.schemas[table]); err != nil {
		return err
	}
	for _, b := range From(s.source.Batches(table), r.FromID) {
		if err := stream.Send(encodeBatch(b)); err != nil {
			return err
		}
	}
	return nil
}

func (s *service) DoAction(action *flight.Action, stream flight.FlightService_DoActionServer) error {
	if action.Type != flushAction {
		return status.Errorf(codes.Unimplemented, "no action is called %.80q", action.Type)
	}
	if _, err := s.accept(action.Body); err != nil {
		return err
	}
	if err := s.source.Flush(stream.Context()); err != nil {
		return status.Error(codes.Aborted, err.Error())
	}
	return nil
}
