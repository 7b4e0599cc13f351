# shellcheck shell=bash
# Puts the tools that the tests need on PATH: those that it finds, or else Debian's, and Go from conda-forge.
# Source it from the repository's root.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/isasim
PATH=$cache/bin:$PATH

give_up() {
  echo "The tests need $1, and it could not be installed." >&2
  exit 2
}

has() { command -v "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_install() {
  has apt-get || return 1
  [ -n "${apt_is_fresh-}" ] || as_root apt-get update -qq || return 1
  apt_is_fresh=1
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

# provide COMMAND PACKAGE
provide() {
  has "$1" || apt_install "$2" || give_up "$1 (Debian: $2)"
}

# major COMMAND: the first number of its version, or 0.
major() {
  local number
  number=$("$1" --version 2>/dev/null | sed -nE 's/.*version ([0-9]+)\..*/\1/p' | head -n 1) || true
  echo "${number:-0}"
}

# install_go VERSION FOLDER
install_go() {
  local conda
  for conda in micromamba mamba conda; do
    has "$conda" && "$conda" create -y -q -p "$2" --override-channels -c conda-forge "go-nocgo=$1" >&2 && return
  done
  return 1
}

provide_go() {
  is_right() { [[ $(GOTOOLCHAIN=local go version 2>/dev/null) == *" go1.26"[.\ ]* ]]; }
  is_right && return
  PATH=$cache/go/bin:$PATH
  is_right && return
  install_go 1.26.3 "$cache/go" && hash -r && is_right && return
  give_up "Go 1.26 on PATH (from go.dev/dl, or with micromamba: go-nocgo=1.26.3)"
}

# provide_go_release VERSION: prints the folder of that release's `go`, for tests of bugs that later ones have fixed.
provide_go_release() {
  [ -x "$cache/go$1/bin/go" ] || install_go "$1" "$cache/go$1" ||
    give_up "Go $1 in $cache/go$1 (from go.dev/dl, or with micromamba: go-nocgo=$1)"
  echo "$cache/go$1/bin"
}

# Debian 12 has qemu 10 in its backports.
add_backports() {
  apt-cache policy 2>/dev/null | grep bookworm-backports >/dev/null && return
  local mirror
  # shellcheck disable=SC2016 # The placeholder is apt's.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Origin: Debian' | sed -n 1p)
  [ -n "$mirror" ] || return 1
  echo "deb $mirror bookworm-backports main" | as_root tee /etc/apt/sources.list.d/isasim-backports.list >/dev/null
  apt_is_fresh=
}

provide_qemu() {
  [ "$(major qemu-loongarch64)" -lt 10 ] || return 0
  if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then
    # Installing nothing brings the package lists up to date.
    { apt_install && add_backports && apt_install -t bookworm-backports qemu-user; } || true
  else
    apt_install qemu-user || true
  fi
  [ "$(major qemu-loongarch64)" -ge 10 ] || give_up "qemu-user 10 or later (Debian 12: from bookworm-backports)"
}

# The decoder check compares text with llvm-mc's, which changes between releases.
provide_llvm() {
  is_right() { [ "$(major llvm-mc)" = 22 ] && [ "$(major clang)" = 22 ] && has ld.lld; }
  is_right && return
  PATH=/usr/lib/llvm-22/bin:$PATH
  hash -r
  is_right || { apt_install clang-22 lld-22 llvm-22 && hash -r && is_right; } ||
    give_up "clang, ld.lld and llvm-mc 22 on PATH (Debian: clang-22 lld-22 llvm-22)"
}

provide_cross_compilers() {
  local pair triple packages=()
  for pair in mips-linux-gnu:mips mipsel-linux-gnu:mipsel mips64-linux-gnuabi64:mips64 \
    mips64el-linux-gnuabi64:mips64el riscv64-linux-gnu:riscv64 powerpc64-linux-gnu:ppc64 \
    powerpc64le-linux-gnu:ppc64el s390x-linux-gnu:s390x aarch64-linux-gnu:arm64; do
    triple=${pair%:*}
    [[ $("$triple-gcc" -print-file-name=libc.a 2>/dev/null) == /* ]] || packages+=("gcc-$triple" "libc6-dev-${pair#*:}-cross")
  done
  [ ${#packages[@]} = 0 ] || apt_install "${packages[@]}" || give_up "cross gcc with glibc (Debian: ${packages[*]})"
}

provide_tools() {
  has cargo || give_up "Rust 1.95 or later (from rustup.rs)"
  provide cc build-essential
  provide_go
  provide_qemu
  provide_llvm
  provide_cross_compilers
  provide gdb-multiarch gdb-multiarch
}

# Runs a cargo command on isasim-unicorn. Its target folder outlives the checkout, so that unicorn is built once.
unicorn_cargo() {
  CARGO_TARGET_DIR=$cache/unicorn-target cargo "$1" --locked --manifest-path tests/unicorn/Cargo.toml "${@:2}"
}

provide_unicorn() {
  provide cmake cmake
  provide make make
  provide pkg-config pkg-config
  compgen -G "$(llvm-config --libdir)/libclang.*" >/dev/null || apt_install libclang-22-dev ||
    give_up "libclang (Debian: libclang-22-dev)"
  unicorn_cargo build
  install -D "$cache/unicorn-target/debug/isasim-unicorn" "$cache/bin/isasim-unicorn"
}
