#!/usr/bin/env bash
# Rebuilds the harnesses that isasim embeds. Needs clang and lld.
# A line `// build NAME: FLAGS` in FAMILY.S makes NAME.elf from that file and harness.c.
# Usage: build.sh [FAMILY...]
set -euo pipefail
cd "$(dirname "$0")"

[ $# -gt 0 ] || set -- *.S
for family in "$@"; do
  source=${family%.S}.S
  sed -n 's|^// build \([^:]*\):|\1|p' "$source" | while read -r name flags; do
    # shellcheck disable=SC2086 # The flags are several words.
    clang $flags -O2 -Wall -Wextra -Werror -ffreestanding -fno-builtin -fno-pic -fno-stack-protector \
      -fno-strict-aliasing -fno-vectorize -fno-slp-vectorize -fno-asynchronous-unwind-tables -fno-ident \
      -nostdlib -static -fuse-ld=lld -Wl,-e,_start,--build-id=none,--image-base=0x40000000,--discard-all \
      -Wl,-z,max-page-size=65536,-z,norelro,-z,noexecstack harness.c "$source" -o "$name.elf"
    chmod a-x "$name.elf"
  done
done
