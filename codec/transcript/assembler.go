package transcript

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reel/reel/codec"
)

// Assembler turns a stream of events into lines and their entries. It chooses each file's dialect
// by the file's content, and joins a record that two captures each have a part of.
//
// It removes no repeats: a provisional frame and the whole one that supersedes it give the same
// entries, with the same keys. Its zero value is ready, and it belongs to one goroutine.
type Assembler struct {
	// Wanted, if set, picks the lines that are parsed. See [MayHold].
	Wanted func(d Dialect, line []byte) bool
	// Before, if set, returns the bytes of a transcript that come just before a frame. It is asked
	// when a frame goes on with a line whose start the assembler has not been given.
	Before func(frame *codec.Event) ([]byte, error)

	files  map[string]*openFile
	reader Reader
}

// openFile is what an Assembler remembers of a transcript.
type openFile struct {
	readState
	// end is where the next frame must start to go on with it. It is set only while isUnfinished.
	end Point
	// settledMemo is the memo after the last frame that was not provisional. The memo itself holds at memoOffset.
	settledMemo string
	memoOffset  int64
}

// memoAt returns the memo for a frame that either goes on from the last one, or supersedes the provisional ones.
func (f *openFile) memoAt(offset int64) string {
	switch offset {
	case 0:
		return ""
	case f.memoOffset:
		return f.memo
	default:
		return f.settledMemo
	}
}

func (f *openFile) isUnfinished() bool { return f.inRecords || len(bytes.TrimSpace(f.partial)) > 0 }

// Read passes visit each line of a transcript's frame, or the one line of a hook's event. Other events
// and sidecars have none, but see [ListsRequests]. Every entry has a time: its own, or else the event's. Only Before can fail.
func (a *Assembler) Read(e *codec.Event, visit func(*Line)) error {
	eventTime, _ := TimeOf(e)
	visitTimed := func(line Line) bool {
		for i := range line.Entries {
			if line.Entries[i].Time.IsZero() {
				line.Entries[i].Time = eventTime
				line.Untimed = true
			}
		}
		visit(&line)
		return true
	}
	switch {
	case e.Scope == codec.ScopeHook:
		a.readHook(e, visitTimed)
	case e.Scope == codec.ScopeTranscript && (Role(e.Name) != SidecarFile || ListsRequests(e.Detail["path"])):
		return a.readFrame(e, visitTimed)
	}
	return nil
}

func (a *Assembler) readFrame(e *codec.Event, visit func(Line) bool) error {
	location, _ := LocationOf(e) // a frame that names no file is read alone
	file := a.file(location.Transcript)
	text := e.Payload
	if !file.isUnfinished() || file.end != location.Start {
		var err error
		text, err = a.restart(file, e, location)
		if err != nil {
			return err
		}
	}
	r := &a.reader
	r.Path = location.Path
	r.Role = Role(cmp.Or(e.Name, string(MainFile)))
	r.Recorded = recordedAt(e)
	r.Wanted = a.Wanted
	r.readState = file.readState
	r.Read(text)(visit)
	if location.Ending != Split {
		r.Rest()(visit)
	}
	file.readState = r.readState
	isCutAnywhere := IsDocument(location.Path) || r.Role == SidecarFile
	goesOn := location.Ending == Provisional || location.Ending == Split || isCutAnywhere
	if goesOn && file.isUnfinished() {
		file.end = location.Start.After(e.Payload)
	} else {
		file.readState = readState{dialect: file.dialect, memo: file.memo}
	}
	file.memoOffset = location.Start.Offset + int64(len(e.Payload))
	if location.Ending != Provisional {
		file.settledMemo = file.memo
	}
	return nil
}

func (a *Assembler) file(id string) *openFile {
	if a.files == nil {
		a.files = map[string]*openFile{}
	}
	if a.files[id] == nil {
		a.files[strings.Clone(id)] = &openFile{}
	}
	return a.files[id]
}

// restart prepares for a frame that does not go on from the last one, and returns the text to read.
func (a *Assembler) restart(file *openFile, e *codec.Event, location Location) ([]byte, error) {
	file.readState = readState{dialect: file.dialect, offset: location.Start.Offset, memo: file.memoAt(location.Start.Offset)}
	switch {
	case location.Start.Offset == 0: // it may have been replaced by anything
		file.dialect = nil
	case IsDocument(location.Path):
		at := nextElement(e.Payload)
		if at < 0 {
			return nil, nil
		}
		file.inRecords = true
		file.offset += int64(at)
		return e.Payload[at:], nil
	case a.Before != nil && location.Ending == Provisional && FinishesLine(e.Payload):
		before, err := a.Before(e)
		start := before[bytes.LastIndexByte(before, '\n')+1:]
		file.offset -= int64(len(start))
		return slices.Concat(start, e.Payload), err
	}
	return e.Payload, nil
}

func (a *Assembler) readHook(e *codec.Event, visit func(Line) bool) {
	if a.Wanted != nil && !a.Wanted(Unknown, e.Payload) {
		return
	}
	payload := payloadObject(e.Payload)
	d := dialectOfHook(e, payload)
	record := &a.reader.record
	record.reset()
	d.ParseHookEntries(e.Name, payload, record)
	id := fmt.Sprintf("hook/%d/%d", e.Time.UnixMicro(), e.Seq)
	for i := range record.entries {
		record.entries[i].Record = id
		record.entries[i].Key = id + "/" + strconv.Itoa(i)
	}
	saysNothing := func(e Entry) bool { return e.Text == "" && e.Tool == "" && e.Kind != Result && e.Kind != Boundary }
	visit(Line{Dialect: d, Subagent: e.Detail["agent_id"], Text: e.Payload, Entries: slices.DeleteFunc(record.entries, saysNothing)})
}

// dialectOfHook trusts the payload over a label that nobody gave, since the first release guessed those.
func dialectOfHook(e *codec.Event, payload *Object) Dialect {
	labelled := Lookup(e.Handle)
	if labelled != Unknown && e.Detail[codec.DetailNamed] != "" {
		return labelled
	}
	if sender := senderOf(e.Name, payload); sender != Unknown {
		return sender
	}
	if !labelled.ParseHook(e.Name, payload).Known && Unknown.ParseHook(e.Name, payload).Known {
		return Unknown
	}
	return labelled
}

// State returns what the assembler remembers of the transcript with that id: its dialect, its memo, and any record that it
// has only the start of. It is nil if that is nothing. A sink stores it with its position, and gives it to [Assembler.Resume].
func (a *Assembler) State(transcript string) []byte {
	file := a.files[transcript]
	if file == nil || file.dialect == nil && !file.isUnfinished() {
		return nil
	}
	saved := *file
	if !file.isUnfinished() { // so that the state does not change with every frame
		saved.end = Point{}
		saved.partial = nil
	}
	if file.memo == file.settledMemo {
		saved.memoOffset = 0
	}
	name := cmp.Or(file.dialect, Unknown).Name()
	header := fmt.Appendf(nil, stateHeader+"\n",
		name, saved.inRecords, saved.end.Offset, saved.end.Hash, saved.memo, saved.memoOffset, saved.settledMemo)
	return append(header, saved.partial...)
}

const stateHeader = "%s %t %d %d %q %d %q"

// Resume takes what another assembler's State returned. It ignores anything else.
func (a *Assembler) Resume(transcript string, state []byte) {
	header, partial, _ := bytes.Cut(state, []byte("\n"))
	var name string
	var file openFile
	_, err := fmt.Sscanf(string(header), stateHeader,
		&name, &file.inRecords, &file.end.Offset, &file.end.Hash, &file.memo, &file.memoOffset, &file.settledMemo)
	if err != nil {
		return
	}
	file.dialect = Lookup(name)
	file.partial = bytes.Clone(partial)
	file.offset = file.end.Offset - int64(len(partial))
	*a.file(transcript) = file
}
