GO      ?= go
VERSION ?= $(shell sed -n 's/^var Version = "\(.*\)"$$/\1/p' internal/version/version.go)
LDFLAGS := -s -w -X klogstitch.example/klogstitch/internal/version.Version=$(VERSION)
BUILD   := $(GO) build -trimpath -buildvcs=false -ldflags '$(LDFLAGS)'

CLI    := bin/klogstitch
FILTER := bin/flb-filter_klogstitch.so
OUTPUT := bin/out_klogstitch.so

CONCURRENT := ./cmd/... ./plugin/... $(patsubst %,./internal/%/...,cloudlog disksort filter input metrics output ship sink)

.DEFAULT_GOAL := help
.PHONY: help build test test-race demo lint clean $(CLI) $(FILTER) $(OUTPUT)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: $(CLI) $(FILTER) $(OUTPUT) ## Build the CLI and both plugins into bin/

$(CLI):
	CGO_ENABLED=0 $(BUILD) -o $@ ./cmd/klogstitch

$(FILTER):
	CGO_ENABLED=1 $(BUILD) -buildmode=c-shared -o $@ ./plugin/filter
	@rm -f $(@:.so=.h)

$(OUTPUT):
	CGO_ENABLED=1 $(BUILD) -buildmode=c-shared -o $@ ./plugin/output
	@rm -f $(@:.so=.h)

test: build ## Run the tests; those that need Fluent Bit skip where there is none
	@export KLOGSTITCH_SKIPPED="$$(mktemp)"; trap 'rm -f "$$KLOGSTITCH_SKIPPED"' EXIT; status=0; \
	$(GO) test $(TESTFLAGS) ./... || status=1; \
	$(MAKE) --no-print-directory test-race || status=1; \
	(cd test && $(GO) test -count=1 $(TESTFLAGS) ./...) || status=1; \
	echo "Tests skipped for want of Fluent Bit (on PATH or in FLUENT_BIT): $$(grep -c '' "$$KLOGSTITCH_SKIPPED")"; \
	exit $$status

# The race detector allocates, so tests with Allocat in their name run only without it.
# So does the one that stores two whole clusters, which would take minutes.
test-race: ## Run the packages that have goroutines under the race detector
	$(GO) test -race $(TESTFLAGS) -skip 'Allocat|DaemonSetStores' $(CONCURRENT)

demo: $(CLI) $(FILTER) ## Stitch a sample log, through Fluent Bit if there is one
	@scripts/demo

lint: ## Run go vet and golangci-lint
	$(GO) vet ./... && golangci-lint run
	cd test && $(GO) vet -tags integration ./... && golangci-lint run

clean: ## Remove what was built
	rm -rf bin dist

include $(wildcard make/*.mk)
