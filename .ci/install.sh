# Sourced by run: puts every outside program on PATH.

debian() {
  local missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  local root=()
  ((EUID == 0)) || root=(sudo)
  "${root[@]}" apt-get update -qq
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda PROGRAM SPEC [FOLDER] links one program alone, so that what it brings along,
# such as its own Node or Go, stays off PATH.
conda() {
  local prefix=$cache/conda/${2//[^a-zA-Z0-9.]/-}
  if [[ ! -e $prefix/ready ]]; then
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge "$2"
    touch "$prefix/ready"
  fi
  ln -sf "$prefix/${3:-bin}/$1" "$cache/bin/$1"
}

mkdir -p "$cache/bin"
export PATH=$cache/bin:$PATH

debian bubblewrap curl git-lfs make dbus-daemon gnome-keyring chromium fonts-dejavu-core fonts-liberation iproute2
conda golangci-lint 'golangci-lint=2.12'
debian zsh fish xvfb xclip
debian libreoffice-writer libreoffice-calc libreoffice-impress
conda pandoc 'pandoc=3'
conda actionlint 'actionlint=1.7'
conda goreleaser 'goreleaser=2.11'
# The pwsh in bin is a wrapper that does not work through a link.
conda pwsh 'powershell=7.6' powershell
export POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off
# Debian's Git stays first on PATH; this one is for a second pass of the Git tests.
conda git 'git=2.56'
recent_git=$(dirname "$(readlink "$cache/bin/git")")
rm "$cache/bin/git"
conda ntfy 'ntfy=2.21'
conda nvim 'nvim=0.12'
conda code-server 'code-server=4.114.0'
conda ollama 'ollama=0.24=cpu*'
conda llama-server 'llama.cpp=9222=cpu*'
(cd golden/testdata/mcp && npm ci --prefer-offline --no-audit --no-fund)
(cd golden/testdata/acp && npm ci --prefer-offline --no-audit --no-fund)
