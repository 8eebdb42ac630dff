package main

import (
	"fmt"

	"github.com/reel/reel/internal/rpc"
)

type schemaCommand struct{}

func (*schemaCommand) Run() error {
	_, err := fmt.Print(rpc.Protocol())
	return err
}
