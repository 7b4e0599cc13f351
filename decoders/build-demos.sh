#!/usr/bin/env bash
# Rebuilds the demo kernels, FAMILY/demo/PORT.elf, from FAMILY/demo/kernels.S. Needs clang and lld.
# Usage: build-demos.sh [PORT...]
set -euo pipefail
cd "$(dirname "$0")"

[ $# -gt 0 ] || set -- mips mipsle mips64 mips64le riscv64 loong64 ppc64 ppc64le s390x arm64 amd64
for port in "$@"; do
  case $port in
    mips) family=mips flags=(--target=mips-linux-gnu -march=mips32r2 -mno-abicalls) ;;
    mipsle) family=mips flags=(--target=mipsel-linux-gnu -march=mips32r2 -mno-abicalls) ;;
    mips64) family=mips flags=(--target=mips64-linux-gnuabi64 -march=mips64r2 -mno-abicalls) ;;
    mips64le) family=mips flags=(--target=mips64el-linux-gnuabi64 -march=mips64r2 -mno-abicalls) ;;
    riscv64) family=riscv flags=(--target=riscv64-linux-gnu -march=rv64gc -mno-relax) ;;
    loong64) family=loong flags=(--target=loongarch64-linux-gnu -mno-relax) ;;
    ppc64) family=ppc flags=(--target=powerpc64-linux-gnu -mcpu=pwr8 -mabi=elfv2) ;;
    ppc64le) family=ppc flags=(--target=powerpc64le-linux-gnu -mcpu=pwr8) ;;
    s390x) family=s390x flags=(--target=s390x-linux-gnu -march=z13) ;;
    arm64) family=arm64 flags=(--target=aarch64-linux-gnu) ;;
    amd64) family=amd64 flags=(--target=x86_64-linux-gnu) ;;
    *) echo "build-demos.sh: unknown port $port" >&2; exit 2 ;;
  esac
  (
    cd "$family/demo"
    clang "${flags[@]}" -g -fdebug-compilation-dir=. -fno-pic -nostdlib -static -fuse-ld=lld \
      -Wl,-e,memmove,--build-id=none,-z,max-page-size=4096 kernels.S -o "$port.elf"
    chmod a-x "$port.elf"
  )
done
