// Package repair checks and repairs an agent's transcript files, with the copies that Reel has recorded of them.
// The rules are in package transcript. This one finds the copies, and replaces a file safely.
//
//	finder := &repair.Finder{View: view, Spool: spool}
//	for result := range finder.Check(path) { … }
//
// A [Finder] and its subjects belong to one goroutine.
package repair
