package transcript

// addGeminiUsage counts as input what the API's own tools, such as its search, added to the prompt.
func addGeminiUsage(message *Object, into *Record) {
	tokens := message.Get("tokens")
	if !tokens.IsObject() {
		return
	}
	cached := tokens.Get("cached").Int()
	into.Add(Usage, "").Tokens = Tokens{
		Input:     max(tokens.Get("input").Int()-cached, 0) + tokens.Get("tool").Int(),
		Output:    tokens.Get("output").Int() + tokens.Get("thoughts").Int(),
		CacheRead: cached,
	}
}
