// Package daemon drains spools into a store and runs the sinks: once, or for as long as it runs.
//
//	f := &daemon.Flusher{Home: home, Settings: settings, Warn: warn}
//	healed, err := f.RunOnce(ctx, nil) // or f.Run, which stays
//
// Whoever holds a spool's lock serves it. Others who need it drained take the lock
// if it is free, and otherwise nudge the holder and wait.
//
// Each sink is a file of this package and a row of the table in sinks.go. The archive is the
// primary sink: it alone holds space in the ring. The others are secondary. They read
// the archive when they fall behind, and the failure of one stops no other.
//
// A flusher that runs reads the settings each second. When they change, it ends
// every part but the archive and the socket, and starts them again under the new ones.
// The sinks keep their own positions, so that loses no frame and repeats none.
//
// A [Flusher] never changes, so any number of goroutines may use one.
package daemon
