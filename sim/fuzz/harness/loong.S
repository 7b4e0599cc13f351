// Moves the state in and out of the registers on LoongArch. r21 is the spare register.
//
// build loong64: --target=loongarch64-linux-gnu -march=loongarch64 -mno-lsx -mno-relax

#include "layout.h"

// r1 to r31, fcc0 to fcc7, fcsr0, and 32 registers of as many bytes as the mode says: 8, 16 or 32.
#define R(n) (REGISTERS + 8 * ((n) - 1))
#define FCC(n) (R(32) + 4 * (n))
#define FCSR FCC(8)
#define WIDE (FCSR + 8)

.macro integers op
  .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,22,23,24,25,26,27,28,29,30,31
    \op $r\n, $r21, R(\n)
  .endr
.endm

// Does nothing unless the mode is `size`.
.macro bank op, prefix, size
  ld.w $t0, $r21, MODE
  xori $t0, $t0, \size
  bnez $t0, 1f
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \op \prefix\n, $r21, WIDE + \size * \n
  .endr
1:
.endm

.globl enter, leave, prologue, prologue_end, epilogue, epilogue_end

enter:
  li.w $r21, STATE
  // Replaces any reservation that the last case left with one that no case can use.
  ll.d $zero, $r21, R(21)
  bank fld.d, $f, 8
  bank vld, $vr, 16
  bank xvld, $xr, 32
  .irp n, 0,1,2,3,4,5,6,7
    ld.w $t0, $r21, FCC(\n)
    movgr2cf $fcc\n, $t0
  .endr
  ld.w $t0, $r21, FCSR
  movgr2fcsr $fcsr0, $t0
  integers ld.d
  ld.d $r21, $r21, START
  jr $r21

leave:
  li.w $r21, STATE
  integers st.d
  movfcsr2gr $t0, $fcsr0
  st.w $t0, $r21, FCSR
  .irp n, 0,1,2,3,4,5,6,7
    movcf2gr $t0, $fcc\n
    st.w $t0, $r21, FCC(\n)
  .endr
  bank fst.d, $f, 8
  bank vst, $vr, 16
  bank xvst, $xr, 32
  la.pcrel $sp, stack + 0x8000
  b resume

prologue:
prologue_end:

epilogue:
  lu12i.w $r21, %abs_hi20(leave)
  ori $r21, $r21, %abs_lo12(leave)
  jr $r21
epilogue_end:
