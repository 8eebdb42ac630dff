package lake

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// never is the offset or the time of what has not been seen, where the least one counts.
const never = math.MaxInt64

// openingSlack is how far the first record of a file that is no fork may be dated after those that follow it.
const openingSlack = time.Second

// generation is what the frames of one generation of a file have shown. Past its names, each field is a
// minimum or a maximum, so neither the order of frames nor their repeats matter. It is stored as it is
// declared. Names are digests, and times are in microseconds.
type generation struct {
	ID, File, Lineage, Number int64
	// BaseBytes is how much it shares with the generation before it in its lineage.
	BaseBytes int64
	// Rivals is the same for the files of which only one is current. It is that of the last capture.
	Rivals    int64
	SizeBytes int64
	// Captured is the last capture, and Refiled the last that gave the file to another session.
	Captured, Refiled int64
	// LatestRecord is 0 if no frame has a time.
	LatestRecord int64
	// Conversation is the offset of the first line that is part of one.
	Conversation int64
	// Opening is the offset of the first record that has a time, and Opened is that time.
	Opening, Opened int64
	EarliestItem    int64
	// Name is the file's [transcript.FileID]. If Continues is not 0, the file goes on from the first ContinuesBytes of the one with that name.
	Name, Continues, ContinuesBytes int64
	// LaterPage is 1 if [transcript.IsLaterPage] holds, and else 0.
	LaterPage int64
}

// sessionFiles works out which bytes of a session's transcripts are current. It follows
// the rules of internal/session, but takes two branches of one generation for one.
type sessionFiles struct {
	generations map[int64]*generation
	// stored is what generation_rows says so far.
	stored map[int64]standing
}

// standing is a generation's latest row in generation_rows.
type standing struct {
	// refiled is true if its file has turned out to be another session's.
	refiled  bool
	captured int64
	// currentBytes is the offset from which its lines are superseded.
	currentBytes int64
	// forked is when the session began, if it holds copies of earlier records, and else 0.
	forked int64
}

// filesOf returns a session's files, as the earlier batches and this one have shown them.
func (b *batch) filesOf(session string) (*sessionFiles, error) {
	if files := b.files[session]; files != nil {
		return files, nil
	}
	note, err := b.readNote(filesNote + session)
	if err != nil {
		return nil, err
	}
	files := &sessionFiles{generations: map[int64]*generation{}}
	for rest := []byte(note); len(rest) > 0; {
		g := &generation{}
		used, err := binary.Decode(rest, binary.LittleEndian, g)
		if err != nil {
			return nil, fmt.Errorf("%w: the note of the files of session %.40q: %w", ducklake.ErrDamaged, session, err)
		}
		files.generations[g.ID] = g
		rest = rest[used:]
	}
	files.stored = files.standings()
	b.files[session] = files
	return files, nil
}

// addGenerationRows adds a row for each generation whose standing the batch has changed.
func (b *batch) addGenerationRows() {
	for _, session := range slices.Sorted(maps.Keys(b.files)) {
		files := b.files[session]
		standings := files.standings()
		var note []byte
		for _, g := range files.oldestFirst() {
			note, _ = binary.Append(note, binary.LittleEndian, g) // it fails only for a type with no fixed size
			s := standings[g.ID]
			if stored, found := files.stored[g.ID]; !found || stored != s {
				b.append(generationsTable, ducklake.Row{b.nextRank(), g.ID, s.refiled, s.captured, s.currentBytes, timeOrNull(s.forked)})
			}
		}
		b.notes[filesNote+session] = string(note)
	}
}

// addFrame returns the frame's generation.
func (s *sessionFiles) addFrame(from source, at transcript.Location) *generation {
	id := digest(from.session, at.Transcript, at.Lineage, strconv.Itoa(at.Generation), strconv.FormatInt(at.Base.Offset, 10))
	g := s.generations[id]
	if g == nil {
		g = &generation{
			ID:           id,
			File:         digest(at.Transcript),
			Lineage:      digest(at.Lineage),
			Number:       int64(at.Generation),
			BaseBytes:    at.Base.Offset,
			Captured:     math.MinInt64,
			Refiled:      math.MinInt64,
			Conversation: never,
			Opening:      never,
			EarliestItem: never,
		}
		s.generations[id] = g
	}
	if at.CapturedMicros > g.Captured {
		g.Captured = at.CapturedMicros
		g.Rivals = rivalsOf(transcript.Role(from.event.Name), at.Path)
		g.Name = digest(cmp.Or(transcript.FileID(at.Path), from.session))
	}
	if transcript.IsLaterPage(at.Path, from.session) {
		g.LaterPage = 1
	}
	if transcript.OpensMainFile(from.event) {
		g.addLineage(transcript.LineageIn(from.event))
	}
	if at.Refiled != "" {
		g.Refiled = max(g.Refiled, at.CapturedMicros)
	}
	if recordTime, known := transcript.TimeOf(from.event); known {
		g.LatestRecord = max(g.LatestRecord, recordTime.UnixMicro())
	}
	g.SizeBytes = max(g.SizeBytes, at.Start.Offset+int64(len(from.event.Payload)))
	return g
}

// mainFiles is [generation.Rivals] for main transcripts.
const mainFiles = 0

func rivalsOf(role transcript.Role, path string) int64 {
	if role == transcript.SubagentFile || role == transcript.SidecarFile {
		return digest(transcript.SubagentName(path))
	}
	return mainFiles
}

func (g *generation) addLineage(lineage transcript.Lineage) {
	if lineage.Base != "" {
		g.Continues = digest(lineage.Base)
		g.ContinuesBytes = lineage.BaseBytes
	}
}

func (g *generation) addLine(line *transcript.Line) {
	isTimed := !line.Time.IsZero()
	if isTimed && line.Offset < g.Opening {
		g.Opening = line.Offset
		g.Opened = line.Time.UnixMicro()
	}
	for i := range line.Entries {
		if !line.Entries[i].IsConversation() {
			continue
		}
		g.Conversation = min(g.Conversation, line.Offset)
		if isTimed {
			g.EarliestItem = min(g.EarliestItem, line.Time.UnixMicro())
		}
	}
}

func (s *sessionFiles) oldestFirst() []*generation {
	return slices.SortedFunc(maps.Values(s.generations), func(a, b *generation) int {
		return cmp.Or(cmp.Compare(a.Captured, b.Captured), cmp.Compare(a.Number, b.Number), cmp.Compare(a.ID, b.ID))
	})
}

func (s *sessionFiles) standings() map[int64]standing {
	files := map[int64]file{}
	for _, g := range s.oldestFirst() {
		files[g.File] = append(files[g.File], g)
	}
	current := currentContents(files)
	currentBytes := map[int64]int64{}
	for _, c := range current {
		for _, part := range c.parts {
			currentBytes[part.ID] = part.end
		}
	}
	for _, part := range current[mainFiles].earlierPages(files) {
		currentBytes[part.ID] = part.end
	}
	forked := current[mainFiles].forked()
	standings := map[int64]standing{}
	for id, g := range s.generations {
		next := standing{refiled: files[g.File].isRefiled(), currentBytes: currentBytes[id], forked: forked}
		if next.currentBytes != never { // it orders superseded lines, and would otherwise change with every capture
			next.captured = g.Captured
		}
		standings[id] = next
	}
	return standings
}

// currentContents returns the content that is current among each set of rival files.
func currentContents(files map[int64]file) map[int64]content {
	current := map[int64]content{}
	for _, f := range files {
		if f.isRefiled() {
			continue
		}
		c := f.current()
		if rival, found := current[f.newest().Rivals]; !found || c.beats(rival) {
			current[f.newest().Rivals] = c
		}
	}
	return current
}
