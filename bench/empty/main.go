// Command empty is the least that a hook written in Go can cost.
package main

func main() {}
