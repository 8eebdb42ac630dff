// Command client posts batches of two events to a flusher's socket, every other one with a sync, and goes on
// through any failure. It prints "TOKEN SEQ" for each event that is acknowledged, and then " synced" if it is.
//
//	client SOCKET NAME DURATION
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

type event struct {
	Scope   string `json:"scope"`
	Payload string `json:"payload"`
}

func main() {
	lifetime, err := time.ParseDuration(os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lifetime)
	defer cancel()
	client := http.Client{Transport: &http.Transport{DialContext: dial}}
	for n := 0; ctx.Err() == nil; n++ {
		tokens := []string{fmt.Sprintf("%s.%d.a", os.Args[2], n), fmt.Sprintf("%s.%d.b", os.Args[2], n)}
		synced := n%2 == 0
		seqs, err := post(ctx, &client, tokens, synced)
		if err != nil { // the batch may be there or not, and is not sent again
			time.Sleep(2 * time.Millisecond)
			continue
		}
		suffix := ""
		if synced {
			suffix = " synced"
		}
		fmt.Printf("%s %d%s\n%s %d%[3]s\n", tokens[0], seqs[0], suffix, tokens[1], seqs[1])
	}
}

// dial goes by the socket's folder, since a socket's path may not be long.
func dial(ctx context.Context, _, _ string) (net.Conn, error) {
	if err := os.Chdir(filepath.Dir(os.Args[1])); err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "unix", filepath.Base(os.Args[1]))
}

func post(ctx context.Context, client *http.Client, tokens []string, synced bool) ([]uint64, error) {
	var events []event
	for _, token := range tokens {
		events = append(events, event{Scope: "emit", Payload: strings.Repeat(token+" ", 500)})
	}
	body, err := json.Marshal(events)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprint("http://reel/events?sync=", synced), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var reply struct{ Seqs []uint64 }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return nil, err
	}
	if len(reply.Seqs) != len(tokens) {
		return nil, fmt.Errorf("the reply is %s", response.Status)
	}
	return reply.Seqs, nil
}
