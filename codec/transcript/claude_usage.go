package transcript

// syntheticModel marks a message that the client made up, and the API never sent.
const syntheticModel = "<synthetic>"

func addClaudeUsage(_, message *Object, into *Record) {
	if usage := message.Get("usage"); usage.IsObject() && into.Shared.Model != syntheticModel {
		into.Add(Usage, "").Tokens = Tokens{
			Input:      usage.Get("input_tokens").Int(),
			Output:     usage.Get("output_tokens").Int(),
			CacheRead:  usage.Get("cache_read_input_tokens").Int(),
			CacheWrite: usage.Get("cache_creation_input_tokens").Int(),
		}
	}
}
