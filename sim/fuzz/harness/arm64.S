// Moves the state in and out of the registers on arm64. x18 is the spare register.
//
// build arm64: --target=aarch64-linux-gnu -march=armv8-a+nofp

#include "layout.h"

.arch armv8.5-a+fp+simd+ssbs

// x0 to x30, sp, v0 to v31, tpidr_el0, nzcv, fpsr, fpcr; then ssbs and dit, if bits 0 and 1 of the mode say so.
#define X(n) (REGISTERS + 8 * (n))
#define V(n) (X(32) + 16 * (n))
#define TPIDR V(32)
#define WORD(n) (TPIDR + 8 + 4 * (n))

.macro registers move
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,19,20,21,22,23,24,25,26,27,28,29,30
    \move x\n, [x18, X(\n)]
  .endr
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \move q\n, [x18, V(\n)]
  .endr
.endm

.macro load_word name, n
  ldr w0, [x18, WORD(\n)]
  msr \name, x0
.endm

.macro store_word name, n
  mrs x0, \name
  str w0, [x18, WORD(\n)]
.endm

.macro words move
  \move nzcv, 0
  \move fpsr, 1
  \move fpcr, 2
  ldr w1, [x18, MODE]
  tbz w1, 0, 1f
  \move ssbs, 3
1:
  tbz w1, 1, 2f
  \move dit, 4
2:
.endm

.globl enter, leave, prologue, prologue_end, epilogue, epilogue_end

enter:
  mov x18, STATE
  clrex
  words load_word
  ldr x0, [x18, TPIDR]
  msr tpidr_el0, x0
  ldr x0, [x18, X(31)]
  mov sp, x0
  registers ldr
  ldr x18, [x18, START]
  br x18

leave:
  mov x18, STATE
  registers str
  words store_word
  mrs x0, tpidr_el0
  str x0, [x18, TPIDR]
  mov x0, sp
  str x0, [x18, X(31)]
  ldr x0, =stack + 0x8000
  mov sp, x0
  b resume

prologue:
prologue_end:

epilogue:
  movz x18, :abs_g1:leave
  movk x18, :abs_g0_nc:leave
  br x18
epilogue_end:
