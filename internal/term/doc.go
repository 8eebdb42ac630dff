// Package term prints untrusted text safely: escapes, widths, colour, tables and shell quoting.
package term
