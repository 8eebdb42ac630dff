package crash

import (
	"encoding/binary"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

const (
	blockBytes = 4096
	// Offsets in a ring, from docs/format.md.
	lockOffset, epochOffset, tailOffset, bootIDOffset = 4096, 4104, 4112, 4376
)

// disk knows what of a folder would survive a power cut. It promises no more than
// POSIX does: a file's sync says nothing of its name, nor a folder's of its files.
type disk struct {
	root  *node
	path  string
	nodes map[uint64]*node // by inode
}

type node struct {
	file *os.File // kept open, so that an unlinked file can be read and its inode is not reused
	dir  bool
	// versions[0] is a file's content as last synced, and the rest what it has held since.
	versions [][]byte
	// entries are a folder's names as last synced.
	entries map[string]*node
}

// newDisk takes all that is there to be on disk.
func newDisk(path string) *disk {
	d := &disk{path: path, nodes: map[uint64]*node{}}
	d.root = d.node(path)
	d.walk(d.root, d.sync)
	return d
}

func (d *disk) close() {
	for _, n := range d.nodes {
		n.file.Close()
	}
}

// node returns nil for a file that has just gone.
func (d *disk) node(path string) *node {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	info, _ := file.Stat()
	inode := info.Sys().(*syscall.Stat_t).Ino
	if d.nodes[inode] == nil {
		d.nodes[inode] = &node{file: file, dir: info.IsDir(), versions: [][]byte{nil}}
	} else {
		file.Close()
	}
	return d.nodes[inode]
}

func (n *node) content() []byte {
	info, _ := n.file.Stat()
	b := make([]byte, info.Size())
	got, _ := n.file.ReadAt(b, 0)
	return b[:got]
}

func (d *disk) list(dir *node) map[string]*node {
	_, _ = dir.file.Seek(0, io.SeekStart)
	names, _ := dir.file.Readdirnames(-1)
	entries := map[string]*node{}
	for _, name := range names {
		if n := d.node(filepath.Join("/proc/self/fd", strconv.Itoa(int(dir.file.Fd())), name)); n != nil {
			entries[name] = n
		}
	}
	return entries
}

func (d *disk) walk(n *node, visit func(*node)) {
	visit(n)
	if n.dir {
		for _, child := range d.list(n) {
			d.walk(child, visit)
		}
	}
}

func (d *disk) sync(n *node) {
	if n.dir {
		n.entries = d.list(n)
	} else {
		n.versions = [][]byte{n.content()}
	}
}

// observe notes a call that is about to succeed.
func (d *disk) observe(c call) {
	if c.name != "fsync" && c.name != "msync" {
		return
	}
	switch n := d.node(c.handle); {
	case n == nil:
	case c.name == "fsync":
		d.sync(n)
	default: // a ring's header, at the start of its mapping
		header := n.content()[:c.arguments[1]]
		for _, version := range n.versions {
			copy(version, header)
		}
	}
}

// writeBack notes a state in which the kernel could have written any block.
func (d *disk) writeBack() {
	d.walk(d.root, func(n *node) {
		if !n.dir {
			n.versions = append(n.versions, n.content())
		}
	})
}

// cut replaces the folder with one that a power cut could have left.
func (d *disk) cut(random *rand.Rand) error {
	defer d.close()
	luck := []float64{0, 0.5, 0.5, 0.9, 1}[random.IntN(5)]
	after := d.path + ".after"
	if err := d.survive(d.root, after, random, luck); err != nil {
		return err
	}
	if err := os.RemoveAll(d.path); err != nil {
		return err
	}
	return os.Rename(after, d.path)
}

func (d *disk) survive(n *node, path string, random *rand.Rand, luck float64) error {
	if !n.dir {
		content := n.torn(random, luck)
		if filepath.Base(path) == "ring" && len(content) > bootIDOffset {
			binary.LittleEndian.PutUint64(content[bootIDOffset:], random.Uint64()) // the machine has a new boot id
		}
		return os.WriteFile(path, content, 0o600)
	}
	now, names := d.list(n), maps.Clone(n.entries)
	if names == nil {
		names = map[string]*node{}
	}
	maps.Copy(names, now)
	err := os.Mkdir(path, 0o700)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		child := n.entries[name]
		if random.Float64() < luck {
			child = now[name]
		}
		if child != nil && err == nil {
			err = d.survive(child, filepath.Join(path, name), random, luck)
		}
	}
	return err
}

// torn takes the size, and each block, from any version since the last sync.
func (n *node) torn(random *rand.Rand, luck float64) []byte {
	versions := append(slices.Clip(n.versions), n.content())
	pick := func() []byte {
		switch {
		case random.Float64() < luck:
			return versions[len(versions)-1]
		case luck == 0:
			return versions[0]
		default:
			return versions[random.IntN(len(versions))]
		}
	}
	content := make([]byte, len(pick()))
	for at := 0; at < len(content); at += blockBytes {
		version := pick()
		copy(content[at:], version[min(at, len(version)):min(at+blockBytes, len(version))])
	}
	return content
}
