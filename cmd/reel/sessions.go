package main

import (
	"cmp"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/reel/reel/internal/plain"
)

type sessionsCommand struct {
	JSON bool `name:"json" help:"Print an object a line."`
}

type sessionObject struct {
	ID              string    `json:"id"`
	Agent           string    `json:"agent"`
	Start           time.Time `json:"start"`
	End             time.Time `json:"end"`
	Frames          int64     `json:"frames"`
	TranscriptBytes int64     `json:"transcript_bytes"`
}

func (c *sessionsCommand) Run(a *app) error {
	view, err := a.wholeView()
	if err != nil {
		return err
	}
	defer view.Close()
	sessions, err := view.Sessions()
	if err != nil {
		return err
	}
	if c.JSON {
		for i := 0; i < len(sessions) && err == nil; i++ {
			s := sessions[i]
			err = printJSON(sessionObject{s.ID, s.Handle, s.Start.UTC(), s.End.UTC(), s.Frames, s.TranscriptBytes})
		}
		return err
	}
	if len(sessions) == 0 {
		a.say(`No sessions yet. "reel import FOLDER" records the transcripts that you have.`)
		return nil
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "SESSION\tAGENT\tLAST ACTIVE\tFRAMES\tRECORDED")
	for _, s := range sessions {
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%s\n", plain.Text(s.ID), plain.Text(cmp.Or(s.Handle, "-")), plain.Time(s.End), s.Frames, plain.Size(s.TranscriptBytes))
	}
	return w.Flush()
}
