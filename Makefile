# make help lists the targets. The tools that they need are installed into $(TOOLS) on first use.
export TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/saltgate
export CGO_ENABLED ?= 0
export PATH := $(TOOLS)/bin:$(TOOLS)/python/bin:$(PATH)

# The race detector needs cgo; the product does not. No result is cached, as Go cannot see that the end-to-end tests build the binary.
# A lab mostly waits for Salt, so four run at once even on two cores.
GO_TEST = CGO_ENABLED=1 go test -race -count 1 -timeout 50m -parallel 4
# The releases of Salt that the tests install, as in integration/lab/releases.go. SALT chooses the one that most tests run on.
SALT_RELEASES = 3008.7 3007.17 3007.8 3006.30 3006.16
SALT ?= $(firstword $(SALT_RELEASES))
SALT_BIN ?= $(TOOLS)/salt/$(SALT)/bin
UNIT_PACKAGES = $(filter-out $(shell go list ./integration/...),$(shell go list ./...))
FUZZ_TIME ?= 30s
GENERATED = docs/settings.md packaging/saltgate.yaml openapi/openapi.json openapi/client web/src/api/schema.gen.ts web/dist

.PHONY: help build dist settings ui generate check-generated test-tools salt test test-quick test-ui test-sim test-mongo test-salt test-faults soak bench bench-ui fuzz lint

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/saltgate
	go build -trimpath -o bin/saltgate ./cmd/saltgate

dist: ## Build static binaries, .deb and .rpm files for amd64 and arm64 into dist/
	scripts/install-test-tools nfpm
	rm -rf dist
	scripts/dist dist amd64 arm64

settings: build ## Write docs/settings.md and the example settings file
	bin/saltgate settings --markdown >docs/settings.md
	bin/saltgate settings >packaging/saltgate.yaml

ui: node_modules ## Build the web UI into web/dist, which the binary embeds
	npx vite build web --logLevel warn

generate: node_modules ## Write the OpenAPI document, the Go client and the UI's types
	go generate ./openapi
	npx openapi-typescript openapi/openapi.json --default-non-nullable false -o web/src/api/schema.gen.ts >/dev/null

check-generated: generate settings ui ## Fail if a generated file, or the UI's build, is stale
	git diff --exit-code --stat -- $(GENERATED)
	! git ls-files --others --exclude-standard -- $(GENERATED) | grep .

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	touch node_modules

test-tools:
	scripts/install-test-tools
	scripts/install-clients
	$(MAKE) node_modules

salt: test-tools
	scripts/install-salt $(sort $(SALT_RELEASES) $(SALT))

test: test-salt ## Run the tests, installing and starting what they need: real Salt, databases and a browser
	SALT_BIN= LAB_DATABASE=postgres $(GO_TEST) -tags external ./internal/jobs/... ./internal/access/auth
	$(MAKE) test-ui

# Only Go is on the tests' PATH, so a test that needs another program and lacks the tag "external" fails on every machine.
test-quick: ## Run the Go unit tests that need only Go, in about a minute
	PATH="$$(go env GOROOT)/bin" LAB_DATABASE= go test $(UNIT_PACKAGES)

test-salt: salt ## Run the Go tests on one release of real Salt: make test-salt [SALT=3006.30 | SALT_BIN=DIR]
	SALT_BIN=$(SALT_BIN) $(GO_TEST) -tags external,salt ./...

test-sim: test-tools ## Run the Go tests on the simulator, which is quicker
	SALT_BIN= $(GO_TEST) -tags external ./...

test-ui: test-tools build ## Drive the built web UI in Chromium, against the demo: make test-ui [SPEC=run]
	SALTGATE_LAB= npx playwright test -c web $(SPEC)

test-mongo: ## Test the MongoDB reader against a real server
	scripts/install-test-tools mongo
	$(GO_TEST) -tags external,mongo ./internal/salt/jobcache/...

test-faults: ## Run the fault tests at full size: make test-faults [SALT_BIN=DIR] [FAULTS_SEED=WORD]
	FAULTS=full go test -count 1 -timeout 2h -v ./integration/faults

soak: ## Fail unless memory, goroutines and open files stay flat under load: make soak [SOAK_TIME=30m]
	SOAK_TIME=$(or $(SOAK_TIME),30m) go test -count 1 -timeout 0 -v ./integration/faults -run TestSoak

bench: salt ## Measure saltgate beside salt-api: make bench [SALT=3006.30] [BENCH='-only login']
	SALT_BIN=$(SALT_BIN) go run ./integration/bench $(BENCH)

bench-ui: node_modules build ## Measure the web UI at scale, and beside SaltGUI if given: make bench-ui [SALTGUI_DIR=DIR]
	npx playwright test -c web/bench scale
	$(if $(SALTGUI_DIR),$(MAKE) bench BENCH='-only SaltGUI')

fuzz: ## Fuzz each parser for FUZZ_TIME
	scripts/fuzz $(FUZZ_TIME)

lint: test-tools ## Run the linters and type checkers
	scripts/install-linters
	golangci-lint run ./...
	npx biome ci
	npx tsc -p web
	shellcheck .ci/run $(filter-out %.txt,$(wildcard scripts/*)) packaging/scripts/* packaging/completion/*.bash
	scripts/check-python-types
	ruff check .
	ruff format --check .
