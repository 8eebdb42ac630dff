module github.com/reel/reel/bench

go 1.26.8
