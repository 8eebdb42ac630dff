package transcript

// Tokens are what one API message used. Input leaves out what the cache held or took.
type Tokens struct{ Input, Output, CacheRead, CacheWrite int64 }
