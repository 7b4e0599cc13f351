// Prints registers as a handler finds them in its frame, changes them there, and prints what comes back.

#define _GNU_SOURCE
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>

static void handler(int signal, siginfo_t *info, void *context) {
  mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
  uint64_t *v3 = (uint64_t *)m->v_regs->vrregs[3], *vsx = (uint64_t *)(m->v_regs + 1);
  void *frames[16];
  printf("signal %d at its address: %d\n", signal, m->regs->nip == m->gp_regs[32] && info->si_signo == signal);
  printf("r14 %lx ctr %lx f2 %a\n", m->gp_regs[14], m->regs->ctr, m->fp_regs[2]);
  printf("v3 %lx %lx vs2 %lx\n", v3[0], v3[1], vsx[2]);
  printf("unwinds past the frame: %d\n", backtrace(frames, 16) > 3);
  m->gp_regs[14] += 1, m->fp_regs[2] *= 2, v3[0] += 2, vsx[2] += 3;
  m->regs->nip += 4;
  __asm__ volatile("xxlxor 2, 2, 2; vxor 3, 3, 3" ::: "vs2", "v3");
}

int main(void) {
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
  uint64_t in[4] = {0x3ff8000000000000, 0x1122, 0x3344, 0x5566}, out[5];
  sigaction(SIGILL, &action, 0);
  __asm__ volatile(
      "li 14, 16; mtctr 14; lxvd2x 2, 0, %0; lxvd2x 35, 14, %0; .long 0;"
      "std 14, 32(%1); li 14, 16; stxvd2x 2, 0, %1; stxvd2x 35, 14, %1" ::"b"(in), "b"(out)
      : "r14", "ctr", "vs2", "v3", "memory");
  printf("%lx %lx %lx %lx %lx\n", out[0], out[1], out[2], out[3], out[4]);
}
