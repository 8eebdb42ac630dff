// Package doctor says how the recorder stands. Each of its checks gives a list of [Finding].
//
//	status := doctor.ReadStatus(home, settings, view) // from headers and indexes, at once
//	verified := doctor.Verify(store, view)            // every checksum
//	diagnosis, err := d.Examine(ctx, doctor.Options{Fix: true})
//
// Examine also proves that recording and the sinks work, and runs the detectors, which
// notice loss that no error announced. Absence is something that should be recorded or
// uploaded and is not. Mismatch is a body that is not what its digest says. Orphan is a receipt
// with no object, or an object with no valid metadata. None of them needs a secret key.
//
// All of these may run beside a flusher, and beside each other.
package doctor
