package transcript

func addGeminiUsage(message *Object, into *Record) {
	if tokens := message.Get("tokens"); tokens.IsObject() {
		cached := tokens.Get("cached").Int()
		into.Add(Usage, "").Tokens = Tokens{
			Input:     tokens.Get("input").Int() - cached,
			Output:    tokens.Get("output").Int() + tokens.Get("thoughts").Int(),
			CacheRead: cached,
		}
	}
}
