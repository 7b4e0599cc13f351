// Moves the state in and out of the registers on s390x. %r13 is the spare register.
//
// build s390x: --target=s390x-linux-gnu -march=z10 -msoft-float

#include "layout.h"

// r0 to r15, v0 to v31, a0 to a15, cc, fpc.
#define R(n) (REGISTERS + 8 * (n))
#define V(n) (R(16) + 16 * (n))
#define A(n) (V(32) + 4 * (n))
#define CC A(16)
#define FPC (CC + 4)

.machine z13
.globl enter, leave, prologue, prologue_end, epilogue, epilogue_end

enter:
  llilf %r13, STATE
  lfpc FPC(%r13)
  vlm %v0, %v15, V(0)(%r13)
  vlm %v16, %v31, V(16)(%r13)
  lam %a0, %a15, A(0)(%r13)
  l %r0, CC(%r13)
  sll %r0, 28
  spm %r0
  lmg %r14, %r15, R(14)(%r13)
  lmg %r0, %r12, R(0)(%r13)
  lg %r13, START(%r13)
  br %r13

leave:
  llilf %r13, STATE
  stmg %r0, %r12, R(0)(%r13)
  stmg %r14, %r15, R(14)(%r13)
  ipm %r0
  srl %r0, 28
  st %r0, CC(%r13)
  stam %a0, %a15, A(0)(%r13)
  vstm %v0, %v15, V(0)(%r13)
  vstm %v16, %v31, V(16)(%r13)
  stfpc FPC(%r13)
  larl %r15, stack + 0x8000
  jg resume

prologue:
prologue_end:

epilogue:
  llilf %r13, leave
  br %r13
epilogue_end:
