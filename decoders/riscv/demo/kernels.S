// memmove, memset and memcmp for riscv64, with the C ABI.

	.text

	.globl memmove
	.type memmove, @function
memmove:				// a0 = to, a1 = from, a2 = n
	sub	t0, a0, a1
	or	t1, a0, a1
	li	t2, 8
	bltu	t0, a2, .Lbackward	// to lies within from's n bytes
	mv	a3, a0
	andi	t1, t1, 7
	bnez	t1, .Lforward_bytes
.Lforward_words:
	bltu	a2, t2, .Lforward_bytes
	ld	t0, 0(a1)
	sd	t0, 0(a3)
	addi	a1, a1, 8
	addi	a3, a3, 8
	addi	a2, a2, -8
	j	.Lforward_words
.Lforward_bytes:
	beqz	a2, .Lmoved
	lbu	t0, 0(a1)
	sb	t0, 0(a3)
	addi	a1, a1, 1
	addi	a3, a3, 1
	addi	a2, a2, -1
	j	.Lforward_bytes
.Lbackward:
	add	a1, a1, a2
	add	a3, a0, a2
	or	t1, a1, a3
	andi	t1, t1, 7
	bnez	t1, .Lbackward_bytes
.Lbackward_words:
	bltu	a2, t2, .Lbackward_bytes
	ld	t0, -8(a1)
	sd	t0, -8(a3)
	addi	a1, a1, -8
	addi	a3, a3, -8
	addi	a2, a2, -8
	j	.Lbackward_words
.Lbackward_bytes:
	beqz	a2, .Lmoved
	lbu	t0, -1(a1)
	sb	t0, -1(a3)
	addi	a1, a1, -1
	addi	a3, a3, -1
	addi	a2, a2, -1
	j	.Lbackward_bytes
.Lmoved:
	ret
	.size memmove, . - memmove

	.globl memset
	.type memset, @function
memset:					// a0 = to, a1 = byte, a2 = n
	mv	a3, a0
	andi	a1, a1, 0xff
	li	t0, 0x0101010101010101
	mul	a1, a1, t0
	li	t2, 8
.Lfill:
	beqz	a2, .Lfilled
	andi	t1, a3, 7
	bnez	t1, .Lfill_byte
	bltu	a2, t2, .Lfill_byte
	sd	a1, 0(a3)
	addi	a3, a3, 8
	addi	a2, a2, -8
	j	.Lfill
.Lfill_byte:
	sb	a1, 0(a3)
	addi	a3, a3, 1
	addi	a2, a2, -1
	j	.Lfill
.Lfilled:
	ret
	.size memset, . - memset

	.globl memcmp
	.type memcmp, @function
memcmp:					// a0 = a, a1 = b, a2 = n
	li	t0, 0
.Lcompare:
	beqz	a2, .Lcompared
	lbu	t0, 0(a0)
	lbu	t1, 0(a1)
	addi	a0, a0, 1
	addi	a1, a1, 1
	addi	a2, a2, -1
	sub	t0, t0, t1
	beqz	t0, .Lcompare
.Lcompared:
	mv	a0, t0
	ret
	.size memcmp, . - memcmp
