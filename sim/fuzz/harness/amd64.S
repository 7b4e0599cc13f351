// Moves the state in and out of the registers on amd64, which needs no spare register.
//
// build amd64: --target=x86_64-linux-gnu -mgeneral-regs-only

#include "layout.h"

// The general registers, rflags, fs_base, gs_base, fctrl, fstat, ftw, mxcsr, st0 to st7, and the vectors.
#define GPRS (STATE + REGISTERS)
#define RFLAGS (GPRS + 128)
#define FS_BASE (RFLAGS + 8)
#define GS_BASE (RFLAGS + 16)
#define FCTRL (RFLAGS + 24)
#define FSTAT (FCTRL + 4)
#define FTW (FCTRL + 8)
#define MXCSR (FCTRL + 12)
#define ST (FCTRL + 24)
#define VECTORS (ST + 128)

// The bits of the mode.
#define HAS_AVX 1
#define HAS_FSGSBASE 2

.macro load memory, register, move=mov
  \move \memory, \register
.endm

.macro save memory, register, move=mov
  \move \register, \memory
.endm

// Copies between the block and the image of FXSAVE.
.macro load_field cell, offset, register, move=mov
  \move \cell, \register
  \move \register, image + \offset
.endm

.macro save_field cell, offset, register, move=mov
  \move image + \offset, \register
  \move \register, \cell
.endm

.macro fields copy
  \copy FCTRL, 0, %ax
  \copy FSTAT, 2, %ax
  \copy FTW, 4, %al
  \copy MXCSR, 24, %eax
  .irp n, 0,1,2,3,4,5,6,7
    \copy (ST+16*\n), (32+16*\n), %rax
    \copy (ST+16*\n+8), (40+16*\n), %ax
  .endr
.endm

.macro vectors transfer
  testb $HAS_AVX, STATE + MODE
  jz 1f
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    \transfer (VECTORS+32*\n), %ymm\n, vmovdqu
  .endr
  jmp 2f
1:
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    \transfer (VECTORS+16*\n), %xmm\n, movdqu
  .endr
2:
.endm

.macro general transfer
  .set cell, GPRS
  .irp name, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15
    \transfer cell, %\name
    .set cell, cell + 8
  .endr
.endm

.globl enter, leave, prologue, prologue_end, epilogue, epilogue_end

enter:
  fields load_field
  fxrstor image
  vectors load
  testb $HAS_FSGSBASE, STATE + MODE
  jz 3f
  mov FS_BASE, %rax
  wrfsbase %rax
  mov GS_BASE, %rax
  wrgsbase %rax
3:
  pushq RFLAGS
  popfq
  general load
  jmp *STATE + START

leave:
  general save
  mov $stack + 0x8000, %esp
  pushfq
  popq RFLAGS
  pushq $0
  popfq
  fxsave image
  fields save_field
  vectors save
  // The next case's FXRSTOR must find no exception pending, and no pointers to this case's operands.
  fninit
  movq $0, image + 6
  movq $0, image + 14
  movw $0, image + 22
  testb $HAS_FSGSBASE, STATE + MODE
  jz 3f
  rdfsbase %rax
  mov %rax, FS_BASE
  rdgsbase %rax
  mov %rax, GS_BASE
3:
  call resume

prologue:
prologue_end:

epilogue:
  jmp *leave_address
epilogue_end:

.data
.balign 8
leave_address:
  .quad leave

.bss
.balign 16
image:
  .zero 512
