package main

import "testing"

func TestTheRingIsCountedApart(t *testing.T) {
	const smaps = `400000-500000 r-xp 00000000 fe:00 7 /bin/reel
Rss:     3 kB
Pss:   100 kB
600000-700000 rw-s 00000000 fe:00 8 /home/spool/ring
Rss:    64 kB
800000-900000 rw-p 00000000 00:00 0
Rss:     4 kB
`
	if others, ring := sumField(smaps, "Rss:", "spool/ring"); others != 7<<10 || ring != 64<<10 {
		t.Fatal(others, ring)
	}
}
