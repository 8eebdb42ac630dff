// Package e2e tests Reel against the real Claude Code, Codex and Gemini CLI. It is all tests, and runs on Linux:
//
//	make agents
//	make agents TESTFLAGS='-run Fork/codex'
//
// Each test gives one agent a scratch home and a stand-in for its model's API, and records a
// dialogue through the hooks that "reel install" wrote. It then deletes the agent's folder,
// restores the session, resumes it, and reads what the agent sends to the model.
//
// The tests run in a network namespace that has nothing but loopback. The agents get an
// environment made from nothing, with made-up keys.
package e2e
