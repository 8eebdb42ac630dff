package main

import (
	"fmt"
	"maps"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/reel/reel/internal/agent"
)

// withAgents adds the lists of agents that flags and their help name.
func withAgents(variables kong.Vars) kong.Vars {
	var described []string
	for _, a := range agent.Installable() {
		if guests := a.Guests(); len(guests) > 0 {
			described = append(described, fmt.Sprintf("%s (for %s too)", a.Name, agent.Join(guests.Titles(), "and")))
		} else {
			described = append(described, a.Name)
		}
	}
	maps.Copy(variables, kong.Vars{
		"agents":           agent.Join(append(agent.All().Names(), agent.Unknown.Name), "or"),
		"installable":      strings.Join(agent.Installable().Names(), ","),
		"installable_help": agent.Join(described, "or"),
	})
	return variables
}

// guestHint explains a usage error that names an agent which has no install of its own. It returns "" for any other.
func guestHint(err error) string {
	for _, a := range agent.All() {
		if a.RunsHooksOf != nil && strings.HasSuffix(err.Error(), fmt.Sprintf("got %q", a.Name)) {
			return fmt.Sprintf(" %s runs the hooks of %s.", a.Title, a.RunsHooksOf.Name)
		}
	}
	return ""
}
