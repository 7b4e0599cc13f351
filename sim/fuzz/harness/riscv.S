// Moves the state in and out of the registers on RISC-V. tp is the spare register.
//
// build riscv64: --target=riscv64-linux-gnu -march=rv64g -mno-relax

#include "layout.h"

// x1 to x31, f0 to f31, fcsr; then, if the mode is the bytes in a vector register, vl, vtype, vstart, vcsr, v0 to v31.
#define X(n) (REGISTERS + 8 * ((n) - 1))
#define F(n) (X(32) + 8 * (n))
#define FCSR F(32)
#define VL (FCSR + 8)
#define VTYPE (FCSR + 16)
#define VSTART (FCSR + 24)
#define VCSR (FCSR + 32)
#define VECTORS (FCSR + 40)

.option arch, +v

// The mode is in t0.
.macro vectors move
  slli t0, t0, 3
  addi t1, tp, VECTORS
  .irp n, 0,8,16,24
    \move v\n, (t1)
    add t1, t1, t0
  .endr
.endm

// All but t0 and t1.
.macro registers integer, float
  .irp n, 1,2,3,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \integer x\n, X(\n)(tp)
  .endr
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \float f\n, F(\n)(tp)
  .endr
.endm

.globl enter, leave, prologue, prologue_end, epilogue, epilogue_end

// qemu translates code afresh for each vtype, so little runs under the case's own.
enter:
  li tp, STATE
  // Ends any reservation that the last case left.
  addi t0, tp, X(4)
  sc.d zero, zero, (t0)
  lw t0, FCSR(tp)
  fscsr t0
  registers ld, fld
  lw t0, MODE(tp)
  beqz t0, 1f
  vectors vl8re8.v
  ld t0, VCSR(tp)
  csrw vcsr, t0
  ld t0, VL(tp)
  ld t1, VTYPE(tp)
  vsetvl zero, t0, t1
  ld t0, VSTART(tp)
  csrw vstart, t0
1:
  ld t0, X(5)(tp)
  ld t1, X(6)(tp)
  ld tp, START(tp)
  jr tp

leave:
  li tp, STATE
  sd t0, X(5)(tp)
  sd t1, X(6)(tp)
  lw t0, MODE(tp)
  beqz t0, 1f
  csrr t1, vl
  sd t1, VL(tp)
  csrr t1, vtype
  sd t1, VTYPE(tp)
  csrr t1, vstart
  sd t1, VSTART(tp)
  vsetivli zero, 0, e8, m1, tu, mu
  csrr t1, vcsr
  sd t1, VCSR(tp)
  vectors vs8r.v
1:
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
