// Moves the state in and out of the registers on MIPS. k0 and k1 are the spare registers.
//
// An o32 file's header picks the FR mode, and qemu's only 32-bit CPU with MSA wants the 2008 NaNs.
//
// build mips: --target=mips-linux-gnu -march=mips32r2 -mno-abicalls -G0 -mfp32
// build mipsle: --target=mipsel-linux-gnu -march=mips32r2 -mno-abicalls -G0 -mfp32
// build mips-fr1: --target=mips-linux-gnu -march=mips32r2 -mno-abicalls -G0 -mfp64
// build mipsle-fr1: --target=mipsel-linux-gnu -march=mips32r2 -mno-abicalls -G0 -mfp64
// build mips-msa: --target=mips-linux-gnu -march=mips32r5 -mno-abicalls -G0 -mfp64 -mnan=2008
// build mipsle-msa: --target=mipsel-linux-gnu -march=mips32r5 -mno-abicalls -G0 -mfp64 -mnan=2008
// build mips64: --target=mips64-linux-gnuabi64 -march=mips64r2 -mno-abicalls -G0
// build mips64le: --target=mips64el-linux-gnuabi64 -march=mips64r2 -mno-abicalls -G0

#include "layout.h"

#if __mips64
#define WORD 8
#define LOAD ld
#define STORE sd
#else
#define WORD 4
#define LOAD lw
#define STORE sw
#endif

// r1 to r31, hi, lo and fcsr; then msacsr and w0 to w31, or else the 64-bit floating-point registers.
#define R(n) (REGISTERS + WORD * ((n) - 1))
#define HI R(32)
#define LO R(33)
#define FCSR R(34)
#define MSACSR (FCSR + 4)
#define W(n) (((MSACSR + 19) & ~15) + 16 * (n))
#define F(n) (((FCSR + 11) & ~7) + 8 * (n))

#define MODE_MSA 1

.set noreorder
.set noat

.macro general move
  .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,28,29,30,31
    \move $\n, R(\n)($k0)
  .endr
.endm

// The mode is in $2.
.macro floating scalar, vector, control
#if __mips_fpr == 64
  andi $1, $2, MODE_MSA
  beqz $1, 1f
  nop
  .set push
  .set msa
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \vector $w\n, W(\n)($k0)
  .endr
  \control
  .set pop
  b 2f
  nop
1:
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \scalar $f\n, F(\n)($k0)
  .endr
2:
#else
  .irp n, 0,2,4,6,8,10,12,14,16,18,20,22,24,26,28,30
    \scalar $f\n, F(\n / 2)($k0)
  .endr
#endif
.endm

// A CPU with the 2008 NaNs is given only MSA instructions. It may be of release 6, which lacks hi and lo.
.macro branch_if_2008 label
  cfc1 $1, $31
  ext $1, $1, 18, 1
  bnez $1, \label
  nop
.endm

.macro load_msacsr
  lw $1, MSACSR($k0)
  ctcmsa $1, $1
.endm

.macro store_msacsr
  cfcmsa $1, $1
  sw $1, MSACSR($k0)
.endm

.globl enter, leave, prologue, prologue_end, epilogue, epilogue_end

enter:
  li $k0, STATE
  lw $2, MODE($k0)
  branch_if_2008 3f
  LOAD $1, HI($k0)
  mthi $1
  LOAD $1, LO($k0)
  mtlo $1
  // Ends any reservation that the last case left.
  ll $1, MODE($k0)
  sc $1, MODE($k0)
3:
  floating ldc1, ld.d, load_msacsr
  lw $1, FCSR($k0)
  ctc1 $1, $31
  general LOAD
  LOAD $k0, START($k0)
  // Not jr, which release 6 encodes otherwise.
  jalr $k1, $k0
  move $k1, $k0

leave:
  li $k0, STATE
  general STORE
  lw $2, MODE($k0)
  branch_if_2008 3f
  mfhi $1
  STORE $1, HI($k0)
  mflo $1
  STORE $1, LO($k0)
3:
  cfc1 $1, $31
  // ABS2008 and NAN2008 are fixed, and tell only which CPU this is.
  ins $1, $zero, 18, 2
  sw $1, FCSR($k0)
  ctc1 $zero, $31
  floating sdc1, st.d, store_msacsr
  lui $sp, %hi(stack + 0x8000)
  j resume
  addiu $sp, $sp, %lo(stack + 0x8000)

prologue:
prologue_end:

epilogue:
  lui $k0, %hi(leave)
  addiu $k0, $k0, %lo(leave)
  jalr $k1, $k0
  nop
epilogue_end:
