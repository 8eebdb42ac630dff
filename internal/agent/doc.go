// Package agent is the table of coding agents: where each keeps its files, how it takes hooks,
// and how it resumes a session. What is inside those files is the business of its [transcript.Dialect].
//
// An agent is one file of this package, with an [Agent] literal that it passes to register.
// No other package names an agent. It asks one row, or all of them:
//
//	dir, err := agent.Lookup(name).Dir()
//	role := agent.Classify(path).Role
//
// reel-hook links this package, so it imports nothing that takes time to start, such as
// regexp or crypto/sha256. The table is read-only, and safe concurrently.
package agent
