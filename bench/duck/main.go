//go:build cgo

// Command duck runs one query in a plain DuckDB, and prints its rows as CSV without a header.
package main

import (
	"database/sql"
	"encoding/csv"
	"log"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"
)

func main() {
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(query string) error {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		return err
	}
	rows, err := db.Query("SELECT list_value(*COLUMNS(*)) FROM (SELECT COLUMNS(*)::VARCHAR FROM (" + query + "))")
	if err != nil {
		return err
	}
	var lines [][]string
	for rows.Next() {
		var values []any
		if err := rows.Scan(&values); err != nil {
			return err
		}
		line := make([]string, len(values))
		for i, value := range values {
			line[i], _ = value.(string)
		}
		lines = append(lines, line)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return csv.NewWriter(os.Stdout).WriteAll(lines)
}
