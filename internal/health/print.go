package health

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/reel/reel/internal/plain"
)

// Print writes the status for a person.
func (s *Status) Print(output io.Writer) error {
	w := tabwriter.NewWriter(output, 0, 0, 2, ' ', 0)
	for _, sp := range s.Spools {
		sp.print(w)
	}
	var frames uint64
	var segments int
	var sizeBytes, lost int64
	for _, log := range s.Logs {
		frames, segments = frames+log.ArchivedSeq+1-log.FirstSeq, segments+log.Segments
		sizeBytes, lost = sizeBytes+log.SizeBytes, lost+log.Lost
	}
	fmt.Fprintf(w, "Store\t%s of %s in %s, %s; %d lost\n",
		plain.Count(frames, "frame"), plain.Count(len(s.Logs), "log"), plain.Count(segments, "segment"), plain.Size(sizeBytes), lost)
	for _, note := range s.Notes {
		fmt.Fprintf(w, "Note\t%s\n", plain.Text(note))
	}
	for _, problem := range s.Problems {
		fmt.Fprintf(w, "PROBLEM\t%s\n", plain.Text(problem))
	}
	return w.Flush()
}

func (s *SpoolStatus) print(w io.Writer) {
	fmt.Fprintf(w, "Spool\t%s\n", plain.Text(s.Path))
	if r := s.Ring; r != nil {
		fmt.Fprintf(w, "  ring\t%d%% full (%s of %s); last frame %d, synced to %d\n",
			100*r.UsedBytes/r.SizeBytes, plain.Size(r.UsedBytes), plain.Size(r.SizeBytes), r.LastSeq, r.SyncedSeq)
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
		plain.Count(s.OverflowFiles, "file"), plain.Size(s.OverflowBytes), len(s.SetAside), s.Dropped)
}
