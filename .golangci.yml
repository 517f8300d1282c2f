version: "2"

run:
  build-tags: [external, salt, mongo, record]
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - lll
    - modernize
    - nilerr
    - nilnil
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    gocognit:
      min-complexity: 25
    gocritic:
      enabled-checks: [initClause]
    lll:
      line-length: 125
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point down the layers of docs/architecture.md. Each rule names the folders that lie above its own.
      rules:
        api:
          files: ["**/api/*.go", "!$test"]
          allow: [$gostd]
        integration:
          files: ["$all", "!**/integration/**"]
          deny:
            - { pkg: github.com/saltgate/saltgate/integration, desc: "use testkit, servertest, storetest or salttest" }
        normalize:
          files: ["**/normalize/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal, desc: normalize depends on api alone }
            - { pkg: github.com/saltgate/saltgate/handlers, desc: normalize depends on api alone }
            - { pkg: os$, desc: normalize does no I/O }
            - { pkg: net/http, desc: normalize does no I/O }
        layer-server:
          files: ["**/internal/server/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/cli, desc: it lies above this layer }
        layer-hub:
          files: ["**/internal/hub/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/cli, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/server, desc: it lies above this layer }
        layer-saltapi:
          files: ["**/internal/saltapi/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/cli, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/server, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/hub, desc: it lies above this layer }
        layer-automation:
          files: ["**/internal/automation/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/cli, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/server, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/hub, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/saltapi, desc: it lies above this layer }
        layer-events:
          files: ["**/internal/events/**", "**/internal/states/**", "**/internal/inspect/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/cli, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/server, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/hub, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/saltapi, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/automation, desc: it lies above this layer }
        layer-jobs:
          files: ["**/internal/jobs/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/cli, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/server, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/hub, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/saltapi, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/automation, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/events, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/states, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/inspect, desc: it lies above this layer }
        layer-fleet:
          files: ["**/internal/fleet/**", "**/internal/files/**", "**/internal/access/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/cli, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/server, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/hub, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/saltapi, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/automation, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/events, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/states, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/inspect, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/jobs, desc: it lies above this layer }
        layer-salt:
          files: ["**/internal/salt/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/cli, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/server, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/hub, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/saltapi, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/automation, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/events, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/states, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/inspect, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/jobs, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/fleet, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/files, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/access, desc: it lies above this layer }
        layer-platform:
          files: ["**/internal/platform/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/cli, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/server, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/hub, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/saltapi, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/automation, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/events, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/states, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/inspect, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/jobs, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/fleet, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/files, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/access, desc: it lies above this layer }
            - { pkg: github.com/saltgate/saltgate/internal/salt, desc: it lies above this layer }
        services:
          files: ["**/internal/**", "!**/internal/server/*.go", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/handlers, desc: a service knows no dialect }
            - { pkg: github.com/labstack/echo, desc: a service knows no dialect }
        simulator:
          files: ["**/internal/**", "**/handlers/**", "!**/internal/salt/sim/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/salt/sim, desc: the gateway treats the simulator as it does Salt }
        v1:
          files: ["**/handlers/v1/**"]
          deny:
            - { pkg: github.com/saltgate/saltgate/handlers/saltapi, desc: the dialects share no wire format }
        saltapi:
          files: ["**/handlers/saltapi/**"]
          deny:
            - { pkg: github.com/saltgate/saltgate/handlers/v1, desc: the dialects share no wire format }
  exclusions:
    presets: [std-error-handling]
    rules:
      # Neither a struct's tag nor a swag annotation can be wrapped.
      - linters: [lll]
        source: '^\s*//\s*@|`\w+:".*`( //.*)?$'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/saltgate/saltgate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
