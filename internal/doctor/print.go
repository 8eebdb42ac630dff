package doctor

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/reel/reel/internal/term"
)

// Print writes the status for a person.
func (s *Status) Print(output io.Writer) error {
	w := tabwriter.NewWriter(output, 0, 0, 2, ' ', 0)
	for _, sp := range s.Spools {
		sp.print(w)
	}
	var frames uint64
	var segments int
	var lost int64
	for _, log := range s.Logs {
		frames += log.ArchivedSeq + 1 - log.FirstSeq
		segments += log.Segments
		lost += log.Lost
	}
	fmt.Fprintf(w, "Store\t%s of %s in %s; %d lost\n", term.Count(frames, "frame"), term.Count(len(s.Logs), "log"), term.Count(segments, "segment"), lost)
	fmt.Fprintf(w, "Disk\t%s\n", s.Disk)
	if s.LastHook != nil {
		fmt.Fprintf(w, "Hooks\tlast heard %s, %s\n", term.Time(*s.LastHook), humanize.Time(*s.LastHook))
	} else {
		fmt.Fprint(w, "Hooks\tnone heard yet\n")
	}
	if s.LogFile != "" {
		fmt.Fprintf(w, "Log\t%s\n", term.Escape(s.LogFile))
	}
	for _, note := range s.Notes {
		fmt.Fprintf(w, "Note\t%s\n", term.Escape(note))
	}
	for _, problem := range s.Problems {
		fmt.Fprintf(w, "PROBLEM\t%s\n", term.Escape(problem))
	}
	return w.Flush()
}

func (d Disk) String() string {
	text := fmt.Sprintf("%s in all: archive %s, lake %s, spool %s", term.Size(d.Total), term.Size(d.Archive), term.Size(d.Lake), term.Size(d.Spool))
	if d.Damaged > 0 {
		text += ", set aside " + term.Size(d.Damaged)
	}
	return text + ", other " + term.Size(d.Other)
}

func (s *SpoolStatus) print(w io.Writer) {
	fmt.Fprintf(w, "Spool\t%s\n", term.Escape(s.Path))
	if r := s.Ring; r != nil {
		fmt.Fprintf(w, "  ring\t%d%% full (%s of %s); last frame %d, synced to %d\n",
			100*r.UsedBytes/r.SizeBytes, term.Size(r.UsedBytes), term.Size(r.SizeBytes), r.LastSeq, r.SyncedSeq)
	} else {
		fmt.Fprint(w, "  ring\tnone\n")
	}
	flusher := "not running"
	if s.FlusherRunning {
		flusher = "running"
	}
	fmt.Fprintf(w, "  flusher\t%s\n", flusher)
	for _, reader := range s.Readers {
		fmt.Fprintf(w, "  %s\tat frame %d, lag %d\n", reader.Name, reader.Seq, reader.Lag)
	}
	fmt.Fprintf(w, "  overflow\t%s waiting (%s); %d set aside, %d dropped\n",
		term.Count(s.OverflowFiles, "file"), term.Size(s.OverflowBytes), len(s.SetAside), s.Dropped)
}
