#!/usr/bin/env bash
# Rebuilds the support library, PORT.elf, from the sources beside it. Needs clang, lld and llvm.
# Usage: build.sh [PORT...]
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

[ $# -gt 0 ] || set -- mips mipsle mips64 mips64le riscv64 loong64 ppc64 ppc64le s390x arm64 amd64
for port in "$@"; do
  # Each is built for its port's oldest CPU.
  case $port in
    mips) flags=(--target=mips-linux-gnu -march=mips2 -mfpxx) ;;
    mipsle) flags=(--target=mipsel-linux-gnu -march=mips2 -mfpxx) ;;
    mips64) flags=(--target=mips64-linux-gnuabi64 -march=mips3) ;;
    mips64le) flags=(--target=mips64el-linux-gnuabi64 -march=mips3) ;;
    riscv64) flags=(--target=riscv64-linux-gnu -march=rv64g -mno-relax) ;;
    loong64) flags=(--target=loongarch64-linux-gnu -mno-relax -mno-lsx) ;;
    ppc64) flags=(--target=powerpc64-linux-gnu -mcpu=pwr8 -mabi=elfv2) ;;
    ppc64le) flags=(--target=powerpc64le-linux-gnu -mcpu=pwr8) ;;
    s390x) flags=(--target=s390x-linux-gnu -march=z10) ;;
    arm64) flags=(--target=aarch64-linux-gnu -mno-outline-atomics) ;;
    amd64) flags=(--target=x86_64-linux-gnu) ;;
    *) echo "build.sh: unknown port $port" >&2; exit 2 ;;
  esac
  clang "${flags[@]}" -Os -fPIC -ffreestanding -fno-math-errno -fno-vectorize -fno-slp-vectorize -fno-ident \
    -fno-stack-protector -fno-asynchronous-unwind-tables -fno-unwind-tables -c library.c -o "$scratch/library.o"
  clang "${flags[@]}" -fPIC -c special.S -o "$scratch/special.o"
  ld.lld -r "$scratch/special.o" "$scratch/library.o" -o "$scratch/both.o"
  llvm-objcopy --discard-all --remove-section='*.pdr' "$scratch/both.o" "$port.elf"
  if llvm-readelf -r "$port.elf" | grep R_; then
    echo "build.sh: $port needs the relocations above, and may have none" >&2
    exit 1
  fi
done
