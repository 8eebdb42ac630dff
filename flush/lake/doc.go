// Package lake is the sink that makes events answer SQL. It writes DuckLake 1.0:
// a SQLite catalog and Parquet files, which DuckDB can attach.
//
// Each frame becomes a row of the table events. What transcripts and hooks say of
// messages, tool calls and tokens also goes into typed tables. Those only grow, and
// hold whatever repeats the log has; the views messages, tool_calls, usage and
// sessions remove them. docs/reference/sql.md describes them all.
//
// Any number of logs may feed one lake, from any number of goroutines and
// processes. They write one batch at a time, and no reader waits for them. A log's
// position is committed with its rows, so a kill neither loses nor doubles one.
//
// This package has no SQL engine. [Lake.Read] gives what an embedded DuckDB needs
// to query a snapshot without its DuckLake extension.
package lake
