// Prints what Linux says of the CPU, and whether vector state survives a handler that overwrites it.

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

// The compiler itself uses no vectors, so that the rest runs on every CPU.
#define WITH_VECTORS ".option arch, +v;"

static void overwrite(int signal) {
  (void)signal;
  __asm__ volatile(WITH_VECTORS "vsetvli t0, zero, e8, m8, ta, ma; vmv.v.i v24, -1; csrwi vcsr, 0" ::: "t0");
}

// The store traps at its fourth element. The handler sees that in its frame, and skips the store.
static long trapped_vstart;
static void skip(int signal, siginfo_t *info, void *context) {
  (void)info;
  unsigned long *saved = ((ucontext_t *)context)->uc_mcontext.__gregs;
  trapped_vstart = saved[32 + 66];
  saved[0] += 4;
  overwrite(signal);
}

int main(void) {
  struct { int64_t key; uint64_t value; } probe = {4, 0};
  syscall(258, &probe, 1, 0, 0, 0);
  int has_vectors = getauxval(AT_HWCAP) >> ('v' - 'a') & 1;
  printf("v %d, extensions %#lx\n", has_vectors, probe.value);
  if (!has_vectors) return 0;

  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = skip, .sa_flags = SA_SIGINFO}, 0);
  char *end = (char *)((uintptr_t)sbrk(8192) + 8192 + 4095 & -4096);
  long vl, vtype, vcsr, vstart, greatest;
  __asm__ volatile(WITH_VECTORS "vsetvli t0, zero, e16, m8, tu, ma; vid.v v24; csrwi vcsr, 5; vse16.v v24, (%5);"
                   "csrr %0, vl; csrr %1, vtype; csrr %2, vcsr; csrrw %3, vstart, zero;"
                   "vmv.s.x v1, zero; vredmaxu.vs v1, v24, v1; vmv.x.s %4, v1"
                   : "=&r"(vl), "=&r"(vtype), "=&r"(vcsr), "=&r"(vstart), "=&r"(greatest) : "r"(end - 6) : "t0", "memory");
  printf("vl %ld, vtype %#lx, vcsr %ld, vstart %ld and %ld, greatest %ld\n", vl, vtype, vcsr, trapped_vstart, vstart, greatest);
  return 0;
}
