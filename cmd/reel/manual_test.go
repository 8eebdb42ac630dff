package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var (
	markdownFence   = regexp.MustCompile("^`{3,}")
	markdownHeading = regexp.MustCompile(`^(#+) (.+)`)
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	notInAnchor     = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// manualPage has the lines of a Markdown file that are outside its code blocks.
type manualPage []string

// readManual returns the project's pages, by their paths from its root.
func readManual(t *testing.T) map[string]manualPage {
	t.Helper()
	root := os.DirFS("../..")
	pages := map[string]manualPage{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		names, err := fs.Glob(root, pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("no pages match %s: %v", pattern, err)
		}
		for _, name := range names {
			text, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			}
			pages[name] = withoutCodeBlocks(string(text))
		}
	}
	return pages
}

func withoutCodeBlocks(text string) (page manualPage) {
	openFence := ""
	for line := range strings.SplitSeq(text, "\n") {
		switch {
		case openFence == "" && markdownFence.MatchString(line):
			openFence = markdownFence.FindString(line)
		case openFence == "":
			page = append(page, line)
		case line == openFence:
			openFence = ""
		}
	}
	return page
}

// section returns the text under the heading that has this anchor on GitHub, with its subsections.
func (p manualPage) section(anchor string) (text string, found bool) {
	level := 0
	for _, line := range p {
		heading := markdownHeading.FindStringSubmatch(line)
		switch {
		case found && heading != nil && len(heading[1]) <= level:
			return text, true
		case found:
			text += line + "\n"
		case heading != nil && headingAnchor(heading[2]) == anchor:
			found = true
			level = len(heading[1])
		}
	}
	return text, found
}

func headingAnchor(title string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

// links returns the relative links of the page, which is at name, as paths from the project's root.
func (p manualPage) links(name string) (targets []string) {
	for _, link := range markdownLink.FindAllStringSubmatch(strings.Join(p, "\n"), -1) {
		switch target := link[1]; {
		case strings.HasPrefix(target, "#"):
			targets = append(targets, name+target)
		case !strings.Contains(target, "://"):
			targets = append(targets, path.Join(path.Dir(name), target))
		}
	}
	return targets
}

func TestManualLinksResolve(t *testing.T) {
	pages := readManual(t)
	for name, page := range pages {
		for _, target := range page.links(name) {
			file, anchor, hasAnchor := strings.Cut(target, "#")
			if _, err := os.Stat(path.Join("../..", file)); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, file)
			} else if _, found := pages[file].section(anchor); hasAnchor && !found {
				t.Errorf("%s links to %s, which is no heading", name, target)
			}
		}
	}
}

func TestManualIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	pages := readManual(t)
	listed := append(pages[index].links(index), index)
	for name := range pages {
		if strings.HasPrefix(name, "docs/") && !slices.Contains(listed, name) {
			t.Errorf("%s does not list %s", index, name)
		}
	}
}

// Each command has a section of the reference under its own name, and that section names each of its flags.
func TestManualCoversEveryCommandAndFlag(t *testing.T) {
	pages := readManual(t)
	var check func(command *kong.Node, heading string)
	check = func(command *kong.Node, heading string) {
		section := ""
		for name, page := range pages {
			if strings.HasPrefix(name, "docs/reference/") {
				text, _ := page.section(headingAnchor(heading))
				section += text
			}
		}
		if section == "" {
			t.Errorf("docs/reference has no section %q", heading)
		}
		for _, flag := range command.Flags {
			mention := regexp.MustCompile("--" + flag.Name + "[ `]")
			if !flag.Hidden && !mention.MatchString(section) {
				t.Errorf("the section %q of docs/reference lacks --%s", heading, flag.Name)
			}
		}
		for _, child := range command.Children {
			if !child.Hidden {
				check(child, child.FullPath())
			}
		}
	}
	check(newParser(&commands{}).Model.Node, "What all commands share")
}
