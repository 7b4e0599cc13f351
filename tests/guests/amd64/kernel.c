// What Linux on amd64 does with traps and signal frames, and long double through glibc. It passes on real hardware.

#define _GNU_SOURCE
#include <assert.h>
#include <fenv.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { DF = 0x400 };

static volatile struct { int signal, code; long trap, error, address, pc; unsigned mxcsr; } seen;

// Notes what the kernel said, changes the saved xmm1, and goes on at the address in rbx.
static void handler(int signal, siginfo_t *info, void *context) {
  mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
  seen.signal = signal, seen.code = info->si_code, seen.address = (long)info->si_addr;
  seen.trap = saved->gregs[REG_TRAPNO], seen.error = saved->gregs[REG_ERR], seen.pc = saved->gregs[REG_RIP];
  seen.mxcsr = __builtin_ia32_stmxcsr();
  assert(!(__builtin_ia32_readeflags_u64() & DF));
  saved->fpregs->_xmm[1].element[0] += 1;
  saved->fpregs->swd &= ~0x80ff;
  saved->gregs[REG_RIP] = saved->gregs[REG_RBX];
  __asm__ volatile("pxor %%xmm1, %%xmm1; fninit" ::: "xmm1");
}

// Runs `text`, which must raise a signal, with 41 in xmm1. `end` is the address after it.
#define RAISES(text, want_signal, want_code, want_trap)                                                 \
  do {                                                                                                  \
    int kept = 41;                                                                                      \
    seen.signal = 0;                                                                                    \
    __asm__ volatile("movd %0, %%xmm1; lea 1f(%%rip), %%rbx;" text "; 1: cld; movd %%xmm1, %0"          \
                     : "+S"(kept), "=&b"(end)::"rax", "rcx", "rdx", "xmm0", "xmm1", "memory");          \
    assert(seen.signal == want_signal && seen.code == want_code && seen.trap == want_trap && kept == 42); \
  } while (0)

static void traps(void) {
  long end;
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
  const int signals[] = {SIGSEGV, SIGILL, SIGFPE, SIGTRAP};
  for (int i = 0; i < 4; i++) sigaction(signals[i], &action, NULL);

  RAISES("std; movb $0, 24", SIGSEGV, SEGV_MAPERR, 14);
  assert(seen.address == 24 && seen.error == 6);
  RAISES("movabs 0x8000000000000000, %%al", SIGSEGV, SI_KERNEL, 13);
  RAISES("mov %%rsp, %%rax; or $1, %%rax; movaps (%%rax), %%xmm0", SIGSEGV, SI_KERNEL, 13);
  assert(seen.address == 0);
  RAISES("hlt", SIGSEGV, SI_KERNEL, 13);
  RAISES("ud2", SIGILL, ILL_ILLOPN, 6);
  assert(seen.pc == end - 2);
  RAISES("int3", SIGTRAP, SI_KERNEL, 3);
  assert(seen.pc == end);
  RAISES("xor %%ecx, %%ecx; div %%rcx", SIGFPE, FPE_INTDIV, 0);

  feenableexcept(FE_INVALID);
  RAISES("pxor %%xmm0, %%xmm0; divsd %%xmm0, %%xmm0", SIGFPE, FPE_FLTINV, 19);
  assert(seen.mxcsr == 0x1f80 && fegetexcept() == FE_INVALID);
  // The x87 reports an exception at its next instruction.
  RAISES("fldz; fdiv %%st(0); fwait", SIGFPE, FPE_FLTINV, 16);
  assert(seen.pc == end - 1);
  fesetenv(FE_DFL_ENV);
  __asm__ volatile("fninit");
}

// The digits are those of the mathematical constants.
static void is(long double value, const char *digits) {
  char text[40];
  snprintf(text, sizeof text, "%.17Lg", value);
  if (strcmp(text, digits) != 0) fprintf(stderr, "%s is not %s\n", text, digits), exit(1);
}

static void long_double(void) {
  volatile long double one = 1, two = 2, ten = 10;
  is(expl(one), "2.7182818284590452");
  is(logl(ten), "2.3025850929940457");
  is(log10l(two), "0.3010299956639812");
  is(log1pl(one / 4), "0.22314355131420976");
  is(4 * atanl(one), "3.1415926535897932");
  is(atan2l(one, -two), "2.6779450445889871");
  is(sinl(one), "0.84147098480789651");
  is(powl(two, one / 3), "1.2599210498948732");
  is(sqrtl(two), "1.414213562373095");
  is(fmodl(ldexpl(one, 10000), ten), "6");
  assert(strtold("18446744073709551615", NULL) == (long double)-1ull);
}

int main(void) {
  traps();
  long_double();
  puts("ok");
}
