// Package socket lets any program append to a ring through a Unix socket: as Avro RPC
// over HTTP at /, or as JSON at /events. reel.avpr is the contract.
//
//	listener, err := socket.Listen(spoolDir)
//	err = listener.Serve(ctx, socket.Log{ID: id, Ring: r, MakeRoom: loop.Nudge, Warn: warn})
//
// Nothing here reads the ring, so no reply can hold recorded data. Clients are not
// trusted: limits.go has what they may cost. Each socket has limits of its own, so
// that one sandbox cannot use up another's.
package socket
