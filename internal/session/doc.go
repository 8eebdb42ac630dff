// Package session turns frames into sessions.
package session
