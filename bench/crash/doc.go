// Package crash is the crash harness. It is all tests, and runs on Linux.
//
// It runs the real programs, kills them, cuts their power and fails their system
// calls, and holds what is left against a model of what they acknowledged. The
// programs have no hooks for this: a seccomp filter stops them at each file
// operation.
//
// A run is a series of lives. Each has a fresh home and a seed of its own, which
// a failure prints. The seed fixes the work and the faults, but not the kernel's
// scheduling.
package crash
