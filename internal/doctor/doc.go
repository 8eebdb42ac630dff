// Package doctor says how the recorder stands: at a glance, by reading every byte,
// or through the detectors, which notice loss that no error announced.
//
// Absence is something that should be recorded or uploaded and is not. Mismatch is
// a body that is not what its digest says. Orphan is a receipt with no object, or
// an object with no valid metadata. None of the detectors needs a secret key.
package doctor
