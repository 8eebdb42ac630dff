package daemon

import (
	"context"
	"sync"

	"github.com/reel/reel/internal/record/socket"
)

// socketSource names the socket, in reports.
const socketSource = "socket"

// keepListening serves the spool's socket until ctx ends. Not having one stops
// nothing else, and is a problem only while this flusher runs.
func (s *service) keepListening(ctx context.Context) {
	defer s.spool.Report(socketSource, nil)
	for ctx.Err() == nil {
		s.listen(ctx)
	}
}

// listen returns when ctx ends, or it is worth making the socket again.
func (s *service) listen(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	report := s.reporter(socketSource)
	conn, err := socket.Listen(string(s.spool))
	if err == nil || s.spool.Failures()[socketSource] != err.Error() { // it is tried again and again
		report(err)
	}
	if err == nil {
		wg.Go(func() {
			report(conn.Serve(ctx, socket.Log{ID: s.claim.ID, Ring: s.ring, MakeRoom: s.archive.Nudge, Warn: s.Warn}))
		})
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.socketChanged:
		}
		if err == nil && conn.InPlace() {
			continue
		}
		// The pause lets whoever is deleting the whole spool finish, and then it is no longer this service's.
		if pause(ctx, retryPause) && (err != nil || !conn.InPlace()) && s.ring.Check() == nil {
			return
		}
	}
}

// noticeSocket is told the name of each file that changes in the spool.
func (s *service) noticeSocket(fileName string) {
	if fileName == socket.SocketName {
		select {
		case s.socketChanged <- struct{}{}:
		default:
		}
	}
}
