// Package index lists, searches and checks sessions. All that it stores can be made again.
package index
