// The support code that follows no calling convention.
	.text
	.altmacro

.macro function name
	.globl \name
	.type \name, @function
\name:
.endm

.macro numbered name, n
	function \name\n
.endm

// The loader makes a copy of this for each IFUNC. It jumps to the address that lies 32 bytes from its start.
	.balign 8
	function __isasim_indirect
#if defined __x86_64__
	jmp *1f(%rip)
#elif defined __aarch64__
	ldr x16, 1f
	br x16
#elif defined __riscv
	auipc t1, 0
	ld t1, 32(t1)
	jr t1
#elif defined __loongarch__
	pcaddi $t8, 8
	ld.d $t8, $t8, 0
	jr $t8
#elif defined __s390x__
	lgrl %r1, 1f
	br %r1
#elif defined __powerpc64__
	mflr 0
	bcl 20, 31, 2f
2:	mflr 12
	mtlr 0
	ld 12, 24(12)
	mtctr 12
	bctr
#else
	.set noreorder
	move $24, $31
	bal 2f
	nop
#ifdef __mips64
2:	ld $25, 20($31)
#else
2:	lw $25, 20($31)
#endif
	move $31, $24
	jr $25
	nop
#endif
	.org __isasim_indirect + 32
1:	.quad 0

#ifdef __powerpc64__
// An entry for each register, which saves or restores it and falls into the next.
.macro chain name, op, base
.irp n, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	numbered \name, \n
	\op \n, 8 * \n - 256(\base)
.endr
.endm

.macro vector_chain name, op
.irp n, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	numbered \name, \n
	li 12, 16 * \n - 512
	\op \n, 12, 0
.endr
.endm

.macro with_link save, restore, store, load
	chain \save, \store, 1
	std 0, 16(1)
	blr
	chain \restore, \load, 1
	ld 0, 16(1)
	mtlr 0
	blr
.endm

	with_link _savegpr0_, _restgpr0_, std, ld
	with_link _savefpr_, _restfpr_, stfd, lfd
	chain _savegpr1_, std, 12
	blr
	chain _restgpr1_, ld, 12
	blr
	vector_chain _savevr_, stvx
	blr
	vector_chain _restvr_, lvx
	blr
#endif

#ifdef __riscv
// For -msave-restore: ra and the first `n` of s0 to s11, from the top of a frame of whole 16 bytes.
.macro one op, n, size
	\op s\n, \size - 16 - 8 * \n(sp)
.endm

.macro all op, n, size
	.if \n
	one \op, %(\n - 1), \size
	all \op, %(\n - 1), \size
	.else
	\op ra, \size - 8(sp)
	.endif
.endm

.macro frame n, size
	numbered __riscv_save_, \n
	addi sp, sp, -\size
	all sd, \n, \size
	jr t0
	numbered __riscv_restore_, \n
	all ld, \n, \size
	addi sp, sp, \size
	ret
.endm

.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	frame \n, %((\n + 2) / 2 * 16)
.endr
#endif
