// A handler reads the registers in its frame, and what it changes there takes effect when it returns.

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>

static void handler(int number, siginfo_t *info, void *context) {
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    struct fpsimd_context *vectors = (struct fpsimd_context *)state->__reserved;
    printf("signal %d at %p: x9 %llx, nzcv %llx\n", number, info->si_addr, state->regs[9], state->pstate >> 28);
    printf("record %x of %u: fpcr %x, v20 %lx\n", vectors->head.magic, vectors->head.size, vectors->fpcr,
           (uint64_t)(vectors->vregs[20] >> 64));
    state->regs[9] = 0x99;
    state->pstate ^= 0xf0000000;
    state->pc += 4;
    vectors->vregs[20] = (__uint128_t)0x2020 << 64;
    vectors->fpsr = 0x08000001;
}

int main(void) {
    uint64_t x9, high, flags, status;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
    __asm__ volatile("mov x9, #0xc00000; msr fpcr, x9; mov x9, #72; dup v20.2d, x9; cmp x9, #72; str xzr, [x9];"
                     "mov %0, x9; mov %1, v20.d[1]; mrs %2, nzcv; mrs %3, fpsr"
                     : "=r"(x9), "=r"(high), "=r"(flags), "=r"(status)
                     :
                     : "x9", "v20", "cc", "memory");
    printf("x9 %lx, v20 %lx, nzcv %lx, fpsr %lx\n", x9, high, flags, status);
}
