package doctor

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/reel/reel/internal/term"
)

// Print writes the status for a person.
func (s *Status) Print(output io.Writer) error {
	// Nothing is cut or broken, whatever the screen: a remedy must be whole to be pasted.
	table := term.NewTable(output, term.Screen{}, term.Column{}, term.Column{})
	table.Row("Sessions", fmt.Sprintf("%d recorded", s.Sessions))
	for _, sp := range s.Spools {
		sp.addRows(table)
	}
	var frames uint64
	var segments int
	var lost int64
	for _, log := range s.Logs {
		frames += log.ArchivedSeq + 1 - log.FirstSeq
		segments += log.Segments
		lost += log.Lost
	}
	table.Row("Store", fmt.Sprintf("%s of %s in %s; %d lost",
		term.Count(frames, "frame"), term.Count(len(s.Logs), "log"), term.Count(segments, "segment"), lost))
	table.Row("Disk", s.Disk.String())
	if s.LastHook != nil {
		table.Row("Hooks", fmt.Sprintf("last heard %s, %s", term.Time(*s.LastHook), humanize.Time(*s.LastHook)))
	} else {
		table.Row("Hooks", "none heard yet")
	}
	if s.LogFile != "" {
		table.Row("Log", s.LogFile)
	}
	for _, note := range s.Notes().Strings() {
		table.Row("Note", note)
	}
	for _, problem := range s.Problems().Strings() {
		table.Row("PROBLEM", problem)
	}
	return table.Flush()
}

func (d Disk) String() string {
	text := fmt.Sprintf("%s in all: archive %s, lake %s, spool %s", term.Size(d.Total), term.Size(d.Archive), term.Size(d.Lake), term.Size(d.Spool))
	if d.Damaged > 0 {
		text += ", set aside " + term.Size(d.Damaged)
	}
	return text + ", other " + term.Size(d.Other)
}

func (s *SpoolStatus) addRows(table *term.Table) {
	table.Row("Spool", s.Path)
	if r := s.Ring; r != nil {
		table.Row("  ring", fmt.Sprintf("%d%% full (%s of %s); last frame %d, synced to %d",
			100*r.UsedBytes/r.SizeBytes, term.Size(r.UsedBytes), term.Size(r.SizeBytes), r.LastSeq, r.SyncedSeq))
	} else {
		table.Row("  ring", "none")
	}
	flusher := "not running"
	if s.FlusherRunning {
		flusher = "running"
	}
	table.Row("  flusher", flusher)
	for _, reader := range s.Readers {
		table.Row("  "+reader.Name, fmt.Sprintf("at frame %d, lag %d", reader.Seq, reader.Lag))
	}
	table.Row("  overflow", fmt.Sprintf("%s waiting (%s); %d set aside, %d dropped",
		term.Count(s.OverflowFiles, "file"), term.Size(s.OverflowBytes), len(s.SetAside), s.Dropped))
}
