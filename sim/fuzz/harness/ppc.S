// Moves the state in and out of the registers on POWER. r13 is the spare register.
//
// build ppc64: --target=powerpc64-linux-gnu -mcpu=pwr8 -mabi=elfv2 -mno-vsx -mno-altivec
// build ppc64le: --target=powerpc64le-linux-gnu -mcpu=pwr8 -mabi=elfv2 -mno-vsx -mno-altivec

#include "layout.h"

// vs0 to vs63, r0 to r31, lr, ctr, tar, fpscr, cr, xer, vscr, vrsave.
#define VS(n) (REGISTERS + 16 * (n))
#define R(n) (VS(64) + 8 * (n))
#define LR R(32)
#define CTR R(33)
#define TAR R(34)
#define FPSCR R(35)
#define CR R(36)
#define XER (CR + 4)
#define VSCR (CR + 8)
#define VRSAVE (CR + 12)

#define SPR_TAR 815

.abiversion 2

// All but r12 and r13.
.macro general move
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \move \n, R(\n)(13)
  .endr
.endm

.macro vectors move
  .set number, 0
  .rept 64
    li 3, VS(number)
    \move number, 13, 3
    .set number, number + 1
  .endr
.endm

// Frees r12 and CTR.
.macro start_leaving
  lis 13, STATE >> 16
  std 12, R(12)(13)
  mfctr 12
  std 12, CTR(13)
.endm

.macro jump target
  lis 12, \target@ha
  addi 12, 12, \target@l
  mtctr 12
  bctr
.endm

.globl enter, leave, prologue, prologue_end, epilogue, epilogue_end

enter:
  lis 13, STATE >> 16
  // Ends any reservation that the last case left.
  addi 3, 13, R(13)
  stdcx. 3, 0, 3
  lfd 0, FPSCR(13)
  mtfsf 255, 0, 1, 0
  li 3, VSCR
  lxsiwzx 32, 13, 3
  xxswapd 32, 32
  vspltisw 1, 0
  xxpermdi 32, 33, 32, 1
  mtvscr 0
  vectors lxvd2x
  ld 3, LR(13)
  mtlr 3
  ld 3, TAR(13)
  mtspr SPR_TAR, 3
  lwz 3, CR(13)
  mtcr 3
  lwz 3, XER(13)
  mtxer 3
  lwz 3, VRSAVE(13)
  mtvrsave 3
  ld 3, START(13)
  addi 3, 3, prologue - prologue_end
  mtctr 3
  general ld
  ld 12, R(12)(13)
  bctr

leave:
  start_leaving
store_the_rest:
  general std
  mflr 3
  std 3, LR(13)
  mfspr 3, SPR_TAR
  std 3, TAR(13)
  mfcr 3
  stw 3, CR(13)
  mfxer 3
  stw 3, XER(13)
  mfvrsave 3
  stw 3, VRSAVE(13)
  vectors stxvd2x
  mffs 0
  stfd 0, FPSCR(13)
  mfvscr 0
  xxswapd 32, 32
  li 3, VSCR
  stxsiwx 32, 13, 3
  lis 1, (stack + 0x7f00)@ha
  addi 1, 1, (stack + 0x7f00)@l
  jump resume

prologue:
  ld 13, CTR(13)
  mtctr 13
  lis 13, STATE >> 16
  ld 13, START(13)
prologue_end:

epilogue:
  start_leaving
  jump store_the_rest
epilogue_end:
