/* What faults.S says in each port's words. VALUE is a register, and so are POINTER and COUNT. */

#if defined(__mips__)
	.set noreorder
#if __mips == 64
#define SPELL(narrow, wide) wide
#else
#define SPELL(narrow, wide) narrow
#endif
#define SP $sp
#define POINTER $5
#define STORE(offset, base) SPELL(sw, sd) $4, offset(base)
#define LOAD(offset, base) SPELL(lw, ld) $4, offset(base)
#define ADD(to, from, n) SPELL(addiu, daddiu) to, from, n
#define REPEAT li $6, 200000; 1:
#define AGAIN addiu $6, $6, -1; bnez $6, 1b; nop
#define EXIT li $4, 0; li $2, SPELL(4001, 5058); syscall

#elif defined(__riscv)
#define SP sp
#define POINTER a1
#define STORE(offset, base) sd a0, offset(base)
#define LOAD(offset, base) ld a0, offset(base)
#define ADD(to, from, n) addi to, from, n
#define REPEAT li a2, 200000; 1:
#define AGAIN addi a2, a2, -1; bnez a2, 1b
#define EXIT li a0, 0; li a7, 93; ecall

#elif defined(__loongarch__)
#define SP $sp
#define POINTER $a1
#define STORE(offset, base) st.d $a0, base, offset
#define LOAD(offset, base) ld.d $a0, base, offset
#define ADD(to, from, n) addi.d to, from, n
#define REPEAT li.w $a2, 200000; 1:
#define AGAIN addi.d $a2, $a2, -1; bnez $a2, 1b
#define EXIT li.w $a0, 0; li.w $a7, 93; syscall 0

#elif defined(__powerpc64__)
	.abiversion 2
#define SP 1
#define POINTER 4
#define STORE(offset, base) std 3, offset(base)
#define LOAD(offset, base) ld 3, offset(base)
#define ADD(to, from, n) addi to, from, n
#define REPEAT lis 5, 3; mtctr 5; 1:
#define AGAIN bdnz 1b
#define EXIT li 3, 0; li 0, 1; sc

#elif defined(__s390x__)
#define SP %r15
#define POINTER %r3
#define STORE(offset, base) stg %r2, offset(base)
#define LOAD(offset, base) lg %r2, offset(base)
#define ADD(to, from, n) lay to, n(from)
#define REPEAT lgfi %r4, 200000; 1:
#define AGAIN brctg %r4, 1b
#define EXIT lghi %r2, 0; svc 1

#elif defined(__aarch64__)
#define SP sp
#define POINTER x1
#define STORE(offset, base) str x0, [base, offset]
#define LOAD(offset, base) ldr x0, [base, offset]
#define ADD(to, from, n) add to, from, n
#define REPEAT mov x2, 0x30000; 1:
#define AGAIN subs x2, x2, 1; b.ne 1b
#define EXIT mov x0, 0; mov x8, 93; svc 0
#define DEPTH 256

#elif defined(__x86_64__)
#define SP %rsp
#define POINTER %rsi
#define STORE(offset, base) mov %rdi, offset(base)
#define LOAD(offset, base) mov offset(base), %rdi
#define ADD(to, from, n) lea n(from), to
#define REPEAT mov $200000, %ecx; 1:
#define AGAIN dec %ecx; jnz 1b
#define EXIT mov $0, %edi; mov $60, %eax; syscall
#endif

/* Beyond the port's red zone. */
#ifndef DEPTH
#define DEPTH 320
#endif
