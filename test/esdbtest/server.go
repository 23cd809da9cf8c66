// Package esdbtest stands in for EventStoreDB in tests.
package esdbtest

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/serverfeatures"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// Server is as much of EventStoreDB as the mirror uses. Unlike the real one it
// forgives no repeat: an append must name the very revision that the stream is at.
type Server struct {
	streams.UnimplementedStreamsServer
	serverfeatures.UnimplementedServerFeaturesServer
	URL string

	mu          sync.Mutex
	changed     *sync.Cond
	Events      []*streams.ReadResp_ReadEvent_RecordedEvent
	Down        bool
	Discoveries int  // that failed
	LoseAcks    bool // store each append, and then fail it
}

var errDown = status.Error(codes.Unavailable, "down")

// Start starts a server that stops with the test.
func Start(t *testing.T) *Server {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{URL: "esdb://" + listener.Addr().String() + "?tls=false&discoveryInterval=1"}
	s.changed = sync.NewCond(&s.mu)
	server := grpc.NewServer()
	streams.RegisterStreamsServer(server, s)
	serverfeatures.RegisterServerFeaturesServer(server, s)
	go server.Serve(listener) //nolint:errcheck // it ends with Stop
	t.Cleanup(server.Stop)
	return s
}

// With reads or changes the fields below the lock.
func (s *Server) With(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

// Await returns once a condition on those fields holds.
func (s *Server) Await(holds func() bool) {
	s.With(func() {
		for !holds() {
			s.changed.Wait()
		}
	})
}

// GetSupportedMethods implements the gRPC service.
func (s *Server) GetSupportedMethods(context.Context, *shared.Empty) (_ *serverfeatures.SupportedMethods, err error) {
	s.With(func() {
		if s.Down {
			s.Discoveries, err = s.Discoveries+1, errDown
		}
	})
	return &serverfeatures.SupportedMethods{EventStoreServerVersion: "24.10.0"}, err
}

// Append implements the gRPC service.
func (s *Server) Append(call streams.Streams_AppendServer) error {
	var options *streams.AppendReq_Options
	var proposed []*streams.AppendReq_ProposedMessage
	for size := 0; ; {
		request, err := call.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if size += proto.Size(request); size > 1<<20 {
			return status.Error(codes.InvalidArgument, "maximum append size exceeded")
		}
		if message := request.GetProposedMessage(); message != nil {
			proposed = append(proposed, message)
		} else {
			options = request.GetOptions()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Broadcast()
	revision, named := options.GetExpectedStreamRevision().(*streams.AppendReq_Options_Revision)
	switch {
	case s.Down:
		return errDown
	case named && revision.Revision+1 != uint64(len(s.Events)), !named && (options.GetNoStream() == nil || len(s.Events) > 0):
		return call.SendAndClose(&streams.AppendResp{Result: &streams.AppendResp_WrongExpectedVersion_{WrongExpectedVersion: &streams.AppendResp_WrongExpectedVersion{}}})
	}
	for _, message := range proposed {
		metadata := map[string]string{"created": "0"}
		maps.Copy(metadata, message.Metadata)
		s.Events = append(s.Events, &streams.ReadResp_ReadEvent_RecordedEvent{
			Id: message.Id, StreamIdentifier: options.StreamIdentifier, StreamRevision: uint64(len(s.Events)),
			Metadata: metadata, CustomMetadata: message.CustomMetadata, Data: message.Data,
		})
	}
	if s.LoseAcks {
		return errDown
	}
	return call.SendAndClose(&streams.AppendResp{Result: &streams.AppendResp_Success_{Success: &streams.AppendResp_Success{}}})
}

// Read implements the gRPC service.
func (s *Server) Read(request *streams.ReadReq, call streams.Streams_ReadServer) error {
	s.mu.Lock()
	events, down, options := slices.Clone(s.Events), s.Down, request.GetOptions()
	s.mu.Unlock()
	switch {
	case down:
		return errDown
	case len(events) == 0:
		return call.Send(&streams.ReadResp{Content: &streams.ReadResp_StreamNotFound_{StreamNotFound: &streams.ReadResp_StreamNotFound{StreamIdentifier: options.GetStream().StreamIdentifier}}})
	case options.ReadDirection == streams.ReadReq_Options_Backwards:
		slices.Reverse(events)
	}
	for _, event := range events[:min(uint64(len(events)), options.GetCount())] {
		if err := call.Send(&streams.ReadResp{Content: &streams.ReadResp_Event{Event: &streams.ReadResp_ReadEvent{Event: event}}}); err != nil {
			return err
		}
	}
	return nil
}
