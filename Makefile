NAME    := otelcol-openwit
VERSION := $(shell sed -n 's/^  version: //p' builder-config.yaml)
RELEASE := $(NAME)_$(VERSION)_$(shell go env GOOS)_$(shell go env GOARCH)

BIN           ?= bin
DIST          ?= dist
GOLANGCI_LINT ?= golangci-lint

# The generated sources stay inside this module, so they build with the versions in go.mod.
OCB := go tool builder --skip-get-modules

.PHONY: run build test lint bench dist generate check-ocb clean

run: build
	exec "$(BIN)/$(NAME)" $(ARGS)

build:
	CGO_ENABLED=1 go build -o "$(BIN)/$(NAME)" ./cmd/$(NAME)

# Vetting is left to lint: here it would analyse every dependency a second time.
test:
	go test -race -vet=off -timeout 20m $(TEST_FLAGS) ./...

lint:
	$(GOLANGCI_LINT) run ./...
	go vet ./...

bench: build
	go run ./bench $(BENCH_FLAGS)

dist: build
	rm -rf "$(DIST)/$(RELEASE)"
	mkdir -p "$(DIST)/$(RELEASE)/config"
	cp -R "$(BIN)/$(NAME)" LICENSE $(wildcard *.md) docs "$(DIST)/$(RELEASE)"
	cp config/*.yaml "$(DIST)/$(RELEASE)/config"
	tar -C "$(DIST)" -czf "$(DIST)/$(RELEASE).tar.gz" $(RELEASE)
	rm -rf "$(DIST)/$(RELEASE)"

generate:
	go generate ./...
	$(OCB) --config builder-config.yaml --skip-compilation
	gofmt _ocb/components.go > cmd/$(NAME)/components.go

# Both manifests build, each result accepts its shipped configuration, and the program in cmd/ has
# the manifest's components.
check-ocb:
	rm -rf _ocb _ocb-ingest
	$(OCB) --config builder-config.yaml
	gofmt _ocb/components.go | diff -u cmd/$(NAME)/components.go - || { echo "run make generate" >&2; exit 1; }
	_ocb/$(NAME) validate --config config/default.yaml
	$(OCB) --config builder-config-ingest.yaml
	_ocb-ingest/$(NAME)-ingest validate --config config/ingest.yaml

clean:
	rm -rf bin dist _ocb _ocb-ingest
