// Package testserver runs servers on loopback for tests: a real S3 server behind a
// proxy that injects faults, and a stand-in for Loki's push API.
// The stand-in refuses all that Loki's documents say Loki refuses, at the default
// limits, and anything that they do not describe.
package testserver
