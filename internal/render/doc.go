// Package render prints sessions and events as text, Markdown, HTML or JSON.
// In each, recorded text stays text.
package render
