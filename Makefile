GO ?= go
export REEL_TESTDATA ?= $(abspath ../shared)

PREFIX ?= $(HOME)/.local
BINDIR = $(DESTDIR)$(patsubst ~%,$(HOME)%,$(PREFIX))/bin
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# The long run, unless CRASH has other flags. LONG_HALF matches the tests that take half of its time.
LONG_HALF = EveryFileOperation|Removal|Settings
LONG_CRASH = -seed $(SEED) -long -kills 10000 -cuts 10000 -healings 4000 -removals 2000 -repacks 200 -changes 200
SEED ?= $(shell date +%s)
FUZZTIME ?= 30s

# The agents that "make agents" runs. docs/reference/agents.md names these versions. AGENTS=latest shows what has drifted since.
AGENTS ?= pinned
AGENTS_pinned = @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
	@github/copilot@1.0.102 droid@0.215.0 opencode-ai@1.19.5 @earendil-works/pi-coding-agent@1.11.0 @qwen-code/qwen-code@0.24.4
AGENTS_latest = @anthropic-ai/claude-code@latest @openai/codex@latest @google/gemini-cli@latest \
	@github/copilot@latest droid@latest opencode-ai@latest @earendil-works/pi-coding-agent@latest @qwen-code/qwen-code@latest

# The packages whose tests share memory between goroutines. The race detector makes the others ten times slower.
RACED = ./ring/... ./cursor ./flush ./flush/archive ./flush/upload ./flush/epitaph ./flush/loki ./internal/record/hook

# How many random cases each property gets. Every run draws new ones, and CI asks for more.
export RAPID_CHECKS ?= 25
export RAPID_SHRINKTIME ?= 5s

# Vetting is left to "make lint". Here it would go through every dependency again for each variant.
# The timeout is for a hang. On a busy machine, the tests of cmd/reel can take longer than the default.
GOTEST = $(GO) test -trimpath -vet=off -count=1 -timeout 30m $(TESTFLAGS)

.PHONY: build install dist run test test-plain test-raced test-bench test-arm64 agents browser spark lint bench crash crash-half crash-rest fuzz generate

# Inside the workspace, Go would give the programs no version.
build: export GOWORK = off
build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags=-s -o bin/ ./cmd/reel ./cmd/reel-hook
ifeq ($(shell command -v $(firstword $(shell $(GO) env CXX))),)
	@echo 'There is no C++ compiler, so reel-sql is left out. Only "reel query" needs it.'
else
	CGO_ENABLED=1 $(GO) build -trimpath -ldflags=-s -o bin/ ./cmd/reel-sql
endif

# Each program is renamed into place, so that a hook never runs half of one.
install: build
	mkdir -p "$(BINDIR)"
	for program in $$(cd bin && echo reel*); do \
		install -m 755 bin/$$program "$(BINDIR)/.$$program.new" && mv -f "$(BINDIR)/.$$program.new" "$(BINDIR)/$$program" || exit; \
	done
	@case ":$$PATH:" in *":$(BINDIR):"*) ;; *) echo 'Add it to your PATH: export PATH="$(BINDIR):$$PATH"' ;; esac

dist: build
	GO=$(GO) sh packaging/dist.sh $(PLATFORMS)

run: build
	@sh example/run.sh "$$FROM"

# The three parts run side by side, so that one has the cores while another waits.
test:
	@$(MAKE) --no-print-directory --keep-going --jobs=3 test-plain test-raced test-bench

test-plain:
	CGO_ENABLED=0 $(GOTEST) $(filter-out %/e2e %/e2e/browser %/e2e/spark $(shell $(GO) list $(RACED)),$(shell CGO_ENABLED=0 $(GO) list ./...))

test-raced:
	CGO_ENABLED=1 $(GOTEST) -race $(RACED)

test-bench:
	cd bench && CGO_ENABLED=1 $(GOTEST) . ./load ./report

# The packages that depend on the processor, under qemu-user. QEMU 7.2 leaves the address
# out of the signal context of a SIGBUS, and the test that is skipped needs it.
test-arm64:
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 RING_TEST_EMULATOR=qemu-aarch64 \
		$(GOTEST) -exec qemu-aarch64 -skip '^TestTruncationIsAnError$$' ./ring ./cursor

agents: build
	@CGO_ENABLED=0 e2e/run '$(or $(AGENTS_$(AGENTS)),$(error AGENTS must be pinned or latest))' \
		$(GO) test ./e2e -trimpath -vet=off -count=1 -timeout 60m $(TESTFLAGS)

browser: build
	CGO_ENABLED=0 $(GOTEST) ./e2e/browser $(BROWSERFLAGS)

spark: build
	CGO_ENABLED=0 $(GOTEST) ./e2e/spark

# golangci-lint includes go vet, but sees only this platform's files.
# Its cache names files by absolute path, so a cache shared with another checkout reports that one's findings, unfiltered.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.tools/lint-cache
lint:
	golangci-lint run ./... ./bench/...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(GO) vet -trimpath ./...

bench: build
	cd bench && CGO_ENABLED=0 $(GO) build -trimpath -ldflags=-s -o ../bin/bench/ ./empty ./bare ./floor
	cd bench && CGO_ENABLED=1 $(GO) build -trimpath -ldflags=-s -o ../bin/bench/ . ./worker ./duck
	bin/bench/bench $(BENCH)

crash:
ifdef CRASH
	cd bench && $(GOTEST) ./crash -v -timeout 0 $(CRASH)
else
	@$(MAKE) --no-print-directory --keep-going --jobs=2 crash-half crash-rest
endif

crash-half:
	cd bench && $(GOTEST) ./crash -v -timeout 0 $(LONG_CRASH) -run '$(LONG_HALF)'

crash-rest:
	cd bench && $(GOTEST) ./crash -v -timeout 0 $(LONG_CRASH) -skip '$(LONG_HALF)'

fuzz:
	for target in ring:. codec:. codec/avro:. codec/transcript:Frames codec/transcript:Repair codec/transcript:Reader codec/transcript:JSON codec/transcript:Changes flush/archive:. flush/upload:Notice flush/upload:FolderHeader internal/config:. internal/dataset:. internal/index/match:. internal/secret:. internal/markup:. internal/render:. internal/record/exclude:. internal/record/socket:Avro internal/record/socket:JSON internal/scrub:. internal/bucket:Sender; do \
		$(GO) test ./$${target%:*} -run '^$$' -fuzz $${target#*:} -fuzztime $(FUZZTIME) -fuzzminimizetime 10x || exit; \
	done

generate:
	$(GO) generate ./...
	gofmt -w codec/internal
