version: "2"

run:
  build-tags: [salt, mongo, record]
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
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point one way: cmd, gateway, handlers, services, then master, returner, store and config, then normalize, then api.
      rules:
        api:
          files: ["**/api/*.go", "!$test"]
          allow: [$gostd]
        normalize:
          files: ["**/normalize/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal, desc: normalize depends on api alone }
            - { pkg: github.com/saltgate/saltgate/handlers, desc: normalize depends on api alone }
            - { pkg: os$, desc: normalize does no I/O }
            - { pkg: net/http, desc: normalize does no I/O }
        below-services:
          files: ["**/internal/master/**", "**/internal/returner/**", "**/internal/store/**", "**/internal/config/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/saltgate/saltgate/internal/master
            - github.com/saltgate/saltgate/internal/certs
            - github.com/saltgate/saltgate/internal/config
            - github.com/saltgate/saltgate/internal/salt/registry
            - github.com/saltgate/saltgate/internal/salt/release
            - github.com/saltgate/saltgate/internal/returner
          deny:
            - { pkg: github.com/saltgate/saltgate/internal, desc: this layer lies below the services }
        services:
          files: ["**/internal/**", "!**/internal/gateway/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/handlers, desc: a service knows no dialect }
            - { pkg: github.com/saltgate/saltgate/internal/gateway, desc: only cmd assembles the gateway }
            - { pkg: github.com/labstack/echo, desc: a service knows no dialect }
        simulator:
          files: ["**/internal/**", "**/handlers/**", "!**/internal/sim/**", "!$test"]
          deny:
            - { pkg: github.com/saltgate/saltgate/internal/sim, desc: the gateway runs the same code against the simulator as against Salt }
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

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/saltgate/saltgate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
