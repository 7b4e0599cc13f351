// Moves the state in and out of the registers on RISC-V. tp is the spare register.
//
// build riscv64: --target=riscv64-linux-gnu -march=rv64g -mno-relax

#include "layout.h"

// x1 to x31, f0 to f31, fcsr.
#define X(n) (REGISTERS + 8 * ((n) - 1))
#define F(n) (X(32) + 8 * (n))
#define FCSR F(32)

.macro registers integer, float
  .irp n, 1,2,3,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \integer x\n, X(\n)(tp)
  .endr
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \float f\n, F(\n)(tp)
  .endr
.endm

.globl enter, leave, prologue, prologue_end, epilogue, epilogue_end

enter:
  li tp, STATE
  // Ends any reservation that the last case left.
  addi t0, tp, X(4)
  sc.d zero, zero, (t0)
  lw t0, FCSR(tp)
  fscsr t0
  registers ld, fld
  ld tp, START(tp)
  jr tp

leave:
  li tp, STATE
  registers sd, fsd
  frcsr t0
  sw t0, FCSR(tp)
  lla sp, stack + 0x8000
  tail resume

prologue:
prologue_end:

epilogue:
  lui tp, %hi(leave)
  jr %lo(leave)(tp)
epilogue_end:
