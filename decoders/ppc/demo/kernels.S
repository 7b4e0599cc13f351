// memmove, memset and memcmp for ppc64 and ppc64le (POWER8), with the ELFv2 ABI.

	.abiversion 2
	.text

	.globl memmove
	.type memmove, @function
memmove:				// r3 = to, r4 = from, r5 = n
	sub	%r6, %r3, %r4
	cmpld	%cr1, %r6, %r5		// less if to lies within from's n bytes
	srdi.	%r7, %r5, 4
	mtctr	%r7
	blt	%cr1, .Lbackward
	li	%r6, 0			// the offset, which rises
	beq	.Lforward_tail
.Lforward_vectors:
	lxvd2x	%vs0, %r4, %r6
	stxvd2x	%vs0, %r3, %r6
	addi	%r6, %r6, 16
	bdnz	.Lforward_vectors
.Lforward_tail:
	andi.	%r7, %r5, 8
	beq	.Lforward_rest
	ldx	%r0, %r4, %r6
	stdx	%r0, %r3, %r6
	addi	%r6, %r6, 8
.Lforward_rest:
	andi.	%r7, %r5, 7
	beqlr
	mtctr	%r7
.Lforward_bytes:
	lbzx	%r0, %r4, %r6
	stbx	%r0, %r3, %r6
	addi	%r6, %r6, 1
	bdnz	.Lforward_bytes
	blr
.Lbackward:				// r5 is the offset, which falls
	beq	.Lbackward_tail
.Lbackward_vectors:
	addi	%r5, %r5, -16
	lxvd2x	%vs0, %r4, %r5
	stxvd2x	%vs0, %r3, %r5
	bdnz	.Lbackward_vectors
.Lbackward_tail:
	cmpldi	%r5, 8
	blt	.Lbackward_bytes
	addi	%r5, %r5, -8
	ldx	%r0, %r4, %r5
	stdx	%r0, %r3, %r5
.Lbackward_bytes:
	addic.	%r5, %r5, -1
	bltlr
	lbzx	%r0, %r4, %r5
	stbx	%r0, %r3, %r5
	b	.Lbackward_bytes
	.size memmove, . - memmove

	.globl memset
	.type memset, @function
memset:					// r3 = to, r4 = byte, r5 = n
	mtvsrd	%vs32, %r4
	vspltb	%v0, %v0, 7		// v0 is vs32
	mr	%r6, %r3
	srdi.	%r7, %r5, 4
	beq	.Lfill_tail
	mtctr	%r7
.Lfill_vectors:
	stxvd2x	%vs32, 0, %r6
	addi	%r6, %r6, 16
	bdnz	.Lfill_vectors
.Lfill_tail:
	andi.	%r7, %r5, 8
	beq	.Lfill_rest
	stxsdx	%vs32, 0, %r6
	addi	%r6, %r6, 8
.Lfill_rest:
	andi.	%r7, %r5, 7
	beqlr
	mtctr	%r7
	addi	%r6, %r6, -1
.Lfill_bytes:
	stbu	%r4, 1(%r6)
	bdnz	.Lfill_bytes
	blr
	.size memset, . - memset

	.globl memcmp
	.type memcmp, @function
memcmp:					// r3 = a, r4 = b, r5 = n
	li	%r6, 0
.Lcompare_words:
	cmpldi	%r5, 8
	blt	.Lcompare_tail
	ldx	%r7, %r3, %r6
	ldx	%r8, %r4, %r6
	cmpld	%r7, %r8
	bne	.Lcompare_tail		// the byte loop finds where they differ
	addi	%r6, %r6, 8
	addi	%r5, %r5, -8
	b	.Lcompare_words
.Lcompare_tail:
	mr.	%r9, %r5
	beq	.Lcompared
	mtctr	%r5
.Lcompare_bytes:
	lbzx	%r7, %r3, %r6
	lbzx	%r8, %r4, %r6
	addi	%r6, %r6, 1
	sub.	%r9, %r7, %r8
	bdnzt	eq, .Lcompare_bytes
.Lcompared:
	mr	%r3, %r9
	blr
	.size memcmp, . - memcmp
