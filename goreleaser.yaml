# Builds a release into dist/, and uploads nothing. docs/internals/development.md lists the variables.
version: 2
project_name: localagent

before:
  hooks:
    - npm --prefix lsp/vscode ci --no-audit --no-fund
    - npm --prefix lsp/vscode run package -- {{ .Version }} --no-git-tag-version --no-update-package-json

builds:
  - env: [CGO_ENABLED=0]
    goos: [windows, linux, darwin]
    goarch: [amd64, arm64]
    tags: [urfave_cli_no_docs]
    flags: [-trimpath]
    ldflags: ["-s -w -X localagent/commands/internal/cmd.stampedVersion=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README*
      - docs
      - { src: lsp/vscode/localagent.vsix, strip_parent: true }
      - { src: commands/internal/shell/scripts/complete.*, dst: completions, strip_parent: true }

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: install.ps1
    - glob: lsp/vscode/localagent.vsix

nfpms:
  - formats: [deb, rpm]
    description: &description A local-first coding agent. A model proposes; you decide.
    maintainer: '{{ envOrDefault "RELEASE_MAINTAINER" "localagent" }}'
    homepage: &homepage '{{ envOrDefault "RELEASE_HOMEPAGE" "" }}'
    section: devel
    recommends: [git, bubblewrap]
    contents:
      - { src: commands/internal/shell/scripts/complete.bash, dst: /usr/share/bash-completion/completions/localagent }
      - { src: commands/internal/shell/scripts/complete.fish, dst: /usr/share/fish/vendor_completions.d/localagent.fish }
      - { src: commands/internal/shell/scripts/complete.zsh, dst: /usr/share/zsh/vendor-completions/_localagent, packager: deb }
      - { src: commands/internal/shell/scripts/complete.zsh, dst: /usr/share/zsh/site-functions/_localagent, packager: rpm }
      - { src: lsp/vscode/localagent.vsix, dst: /usr/share/localagent/localagent.vsix }
      - { src: docs, dst: /usr/share/doc/localagent, type: tree }

# Without RELEASE_URL the manifests hold each archive's name, and no address.
scoops:
  - skip_upload: true
    url_template: &url '{{ with envOrDefault "RELEASE_URL" "" }}{{ trimsuffix . "/" }}/{{ end }}{{ .ArtifactName }}'
    description: *description
    homepage: *homepage
    # GoReleaser writes a manifest only if this has a name. Nothing is pushed to it.
    repository: &unpublished { name: unpublished }

winget:
  - skip_upload: true
    url_template: *url
    short_description: *description
    homepage: *homepage
    publisher: '{{ envOrDefault "RELEASE_PUBLISHER" "localagent" }}'
    # The field is required, and this is SPDX for "none is stated".
    license: '{{ envOrDefault "RELEASE_LICENSE" "NOASSERTION" }}'
    repository: *unpublished

changelog:
  disable: true

release:
  disable: true
