package socket

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

// third takes a third of a 64 KiB ring, and a little more.
var third = `{"payload": "` + strings.Repeat("x", 22<<10) + `"}`

func (r *rig) fill() {
	want(r.t, r.post(third), "200")
	want(r.t, r.post(third), "200")
}

func TestAFullRingIsBackPressure(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10).start()
	r.fill()
	waiting := r.send(post("/events", third))
	check(t, waiting.CloseWrite())
	<-r.full
	want(t, r.post("{}"), `"seqs":[3]`)
	check(t, r.Ring.Release(2))
	want(t, receive(waiting), `"seqs":[4]`)
}

func TestCallsThatWaitForRoomHoldUpNoneThatFits(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10).start()
	r.fill()
	for range 3 * maxBatches {
		r.send(post("/events", third))
		<-r.full
	}
	want(t, r.post("{}"), `"seqs":[3]`)
}

func TestAStalledRequestGivesUpItsRoom(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10).start()
	stalled := head("/events", maxRequestBytes) + strings.Repeat(" ", 4<<20)
	first := r.send(stalled)
	r.send(stalled)
	want(t, r.post(strings.Repeat(" ", 2*smallBytes)+"{}"), "[1]")
	want(t, receive(first), "SLOW")
}

// A client that pools its connections must be told that one will not last.
func TestACrowdedServerKeepsNoConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10).start()
	for range maxConnections / 2 {
		r.send("")
	}
	want(t, string(must(io.ReadAll(r.send(post("/events", "{}"))))), "Connection: close", "[1]")
}

func TestARingThatStaysFullIsSafeToRetry(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10)
	r.patience = time.Second
	r.start().fill()
	want(t, r.post("{}"+third), `503 {"kind":"BUSY","message":"ring is full`)
	check(t, r.Ring.Release(2))
	want(t, r.post("{}"+third), `"seqs":[3,4]`)
}

func TestStoppingAnswersAWaitingCall(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10).start()
	stalled, silent := r.send(head("/events", 4)+"{}"), r.send("")
	r.fill()
	waiting := r.send(post("/events", third))
	<-r.full
	r.stop()
	want(t, receive(waiting), "503", "BUSY")
	want(t, receive(stalled)+receive(silent), "no replyno reply")
	if _, err := os.Lstat(r.path); err == nil || len(r.events()) != 2 {
		t.Errorf("%d events, and the socket: %v", len(r.events()), err)
	}
}

func TestStoppingAcknowledgesAllThatItAppended(t *testing.T) {
	t.Parallel()
	r := newRig(t, 32<<20).start()
	var wg sync.WaitGroup
	counts := make([]int, 3*maxBatches)
	for i := range counts {
		conn := r.send(post("/events", "{}{}"))
		want(t, receive(conn), "200")
		wg.Go(func() {
			for reply := "200"; strings.HasPrefix(reply, "200"); reply = receive(conn) {
				counts[i] += 2
				_, _ = io.WriteString(conn, post("/events?sync", "{}{}"))
			}
		})
	}
	r.stop()
	wg.Wait()
	acknowledged := 0
	for _, n := range counts {
		acknowledged += n
	}
	if appended := len(r.events()); appended != acknowledged {
		t.Errorf("appended %d events and acknowledged %d", appended, acknowledged)
	}
}

func TestAReplacedRingAcknowledgesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10).start()
	check(t, os.Remove(r.Ring.Path()))
	got := r.post("{}")
	want(t, got, "503", "being replaced")
	if strings.Contains(got, r.Ring.Path()) || len(r.events()) > 0 {
		t.Error(got, r.events())
	}
}

func TestNothingCanBeRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10).start()
	for line, status := range map[string]string{"GET /": "405", "GET /events": "405", "DELETE /events": "405", "GET /ring": "405", "POST /debug/vars": "404"} {
		want(t, receive(r.send(line+" HTTP/1.1\r\nHost: reel\r\n\r\n")), status)
	}
}

func TestAWrongPathNamesTheRightOnes(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10).start()
	want(t, receive(r.send(post("/event", "{}"))), "404", "POST /events")
	want(t, receive(r.send(post("/", "{}"))), `400 {"kind"`, "POST /events")
}

func TestOversizedAndTruncatedRequests(t *testing.T) {
	t.Parallel()
	r := newRig(t, 4<<20).start()
	want(t, receive(r.send(head("/events", 1<<40))), "413", "16 MiB")
	want(t, describe([]byte(receive(r.send(head("/", 1<<40)))[len("413 "):])), "CLIENT", "TOO_LARGE")
	want(t, receive(r.send("POST / HTTP/1.1\r\nX: "+strings.Repeat("x", 3*maxHeaderBytes))), "431")
	chunked := func(body string) string {
		return fmt.Sprintf("POST /events HTTP/1.1\r\nHost: reel\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(body), body)
	}
	want(t, receive(r.send(chunked("{}"+strings.Repeat(" ", maxRequestBytes)))), "413")
	for _, body := range []string{"{}", "{}" + strings.Repeat(" ", smallBytes)} {
		conn := r.send(head("/events", 1<<20) + body)
		check(t, conn.CloseWrite())
		want(t, receive(conn), "400", "cut short")
	}
	for i, size := range []int{smallBytes - 1, smallBytes, smallBytes + 1, 1 << 20} {
		body := strings.Repeat(" ", size-2) + "{}"
		want(t, r.post(body), fmt.Sprintf("[%d]", 2*i+1))
		conn := r.send(chunked(body))
		check(t, conn.CloseWrite())
		want(t, receive(conn), fmt.Sprintf("[%d]", 2*i+2))
	}
	if !r.largeBytes.TryAcquire(maxLargeBytes) {
		t.Error("room was not given back")
	}
}

func TestASlowRequestIsRefusedAndAnIdleConnectionKept(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10)
	r.patience = time.Second
	r.start()
	unused, used := r.send(""), r.send(post("/events", "{}"))
	want(t, receive(used), "[1]")
	header, body := r.send("POST /events HTTP/1.1\r\nHo"), r.send(head("/events", 4)+"{}")
	want(t, receive(body), `408 {"kind":"SLOW"`)
	must(io.ReadAll(header))
	for i, conn := range []net.Conn{unused, used} {
		must(io.WriteString(conn, post("/events", "{}")))
		want(t, receive(conn), fmt.Sprintf("[%d]", i+2))
	}
}

func TestStalledClientsDisturbNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, 64<<10).start()
	// A write this large returns only once the server has given it room.
	large := head("/events", maxRequestBytes) + strings.Repeat(" ", 4<<20)
	first, second := r.send(large), r.send(large)
	if r.largeBytes.TryAcquire(1) {
		t.Fatal("large requests are not counted")
	}
	want(t, r.post("{}"), "[1]")
	for i := range maxConnections {
		r.send([]string{"", "POST /ev", head("/events", maxRequestBytes)}[i%3])
	}
	want(t, r.post("{}"), "[2]")
	want(t, receive(first)+receive(second), "no replyno reply")
}
