// memmove, memset and memcmp for arm64, with the C ABI.

	.text

	.globl memmove
	.type memmove, %function
memmove:				// x0 = to, x1 = from, x2 = n
	sub	x4, x0, x1
	cmp	x4, x2
	b.lo	.Lbackward		// to lies within from's n bytes
	mov	x3, x0
.Lforward_pairs:
	subs	x2, x2, #16
	b.lo	.Lforward_tail
	ldp	x4, x5, [x1], #16
	stp	x4, x5, [x3], #16
	b	.Lforward_pairs
.Lforward_tail:				// the low four bits of x2 count what is left
	tbz	x2, #3, 1f
	ldr	x4, [x1], #8
	str	x4, [x3], #8
1:	ands	x2, x2, #7
	b.eq	.Lmoved
2:	ldrb	w4, [x1], #1
	strb	w4, [x3], #1
	subs	x2, x2, #1
	b.ne	2b
	ret
.Lbackward:
	add	x1, x1, x2
	add	x3, x0, x2
.Lbackward_pairs:
	subs	x2, x2, #16
	b.lo	.Lbackward_tail
	ldp	x4, x5, [x1, #-16]!
	stp	x4, x5, [x3, #-16]!
	b	.Lbackward_pairs
.Lbackward_tail:
	tbz	x2, #3, 1f
	ldr	x4, [x1, #-8]!
	str	x4, [x3, #-8]!
1:	ands	x2, x2, #7
	b.eq	.Lmoved
2:	ldrb	w4, [x1, #-1]!
	strb	w4, [x3, #-1]!
	subs	x2, x2, #1
	b.ne	2b
.Lmoved:
	ret
	.size memmove, . - memmove

	.globl memset
	.type memset, %function
memset:					// x0 = to, w1 = byte, x2 = n
	mov	x3, x0
	dup	v0.16b, w1
.Lfill:
	subs	x2, x2, #16
	b.lo	.Lfill_tail
	str	q0, [x3], #16
	b	.Lfill
.Lfill_tail:				// one store for each set bit of what is left
	tbz	x2, #3, 1f
	str	d0, [x3], #8
1:	tbz	x2, #2, 2f
	str	s0, [x3], #4
2:	tbz	x2, #1, 3f
	str	h0, [x3], #2
3:	tbz	x2, #0, 4f
	str	b0, [x3]
4:	ret
	.size memset, . - memset

	.globl memcmp
	.type memcmp, %function
memcmp:					// x0 = a, x1 = b, x2 = n
	subs	x2, x2, #8
	b.lo	.Lcompare_tail
	ldr	x3, [x0], #8
	ldr	x4, [x1], #8
	cmp	x3, x4
	b.eq	memcmp
	rev	x3, x3			// the first byte is to weigh the most
	rev	x4, x4
	cmp	x3, x4
	b	.Lcompared
.Lcompare_tail:
	ands	x2, x2, #7
	b.eq	.Lcompared
	ldrb	w3, [x0], #1
	ldrb	w4, [x1], #1
	sub	x2, x2, #1
	cmp	w3, w4
	b.eq	.Lcompare_tail
.Lcompared:
	cset	w0, ne
	cneg	w0, w0, lo
	ret
	.size memcmp, . - memcmp
