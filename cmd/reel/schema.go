package main

import (
	"fmt"

	"github.com/reel/reel/internal/record/socket"
)

type schemaCommand struct{}

func (*schemaCommand) Run() error {
	_, err := fmt.Print(socket.Protocol())
	return err
}
