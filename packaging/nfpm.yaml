# scripts/dist sets the variables.
name: saltgate
version: ${VERSION}
arch: ${GOARCH}
section: admin
license: Apache-2.0
maintainer: The saltgate project
homepage: https://github.com/saltgate/saltgate
description: |
  API and web UI for Salt, in salt-api's place
  It serves salt-api's routes, and /api/v1, where jobs, files and targets
  each have one documented shape.
umask: 0o022
scripts:
  postinstall: packaging/scripts/postinstall
  preremove: packaging/scripts/preremove
contents:
  - { src: "${BINARY}", dst: /usr/bin/saltgate, expand: true, file_info: { mode: 0755 } }
  - { src: packaging/saltgate.service, dst: /usr/lib/systemd/system/saltgate.service, file_info: { mode: 0644 } }
  - { dst: /etc/saltgate, type: dir, file_info: { mode: 0755 } }
  # It comes to hold passwords.
  - { src: packaging/saltgate.yaml, dst: /etc/saltgate/saltgate.yaml, type: config|noreplace, file_info: { mode: 0600 } }
  - { src: packaging/completion/saltgate.bash, dst: /usr/share/bash-completion/completions/saltgate }
  - { src: packaging/completion/saltgate.fish, dst: /usr/share/fish/vendor_completions.d/saltgate.fish }
  - { src: packaging/completion/_saltgate, dst: /usr/share/zsh/vendor-completions/_saltgate, packager: deb }
  - { src: packaging/completion/_saltgate, dst: /usr/share/zsh/site-functions/_saltgate, packager: rpm }
  - { src: packaging/monitoring/, dst: /usr/share/saltgate/monitoring/ }
  - { src: docs/*.md, dst: /usr/share/doc/saltgate/ }
  - { src: LICENSE, dst: /usr/share/doc/saltgate/copyright, packager: deb }
  - { src: LICENSE, dst: /usr/share/licenses/saltgate/LICENSE, type: license, packager: rpm }
