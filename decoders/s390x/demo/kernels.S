// memmove, memset and memcmp for s390x, with the C ABI.
//
// MVC and CLC carry their length, less one, in the instruction. EXRL supplies it from a register for the last piece.

	.text

	.globl memmove
	.type memmove, @function
memmove:				// %r2 = to, %r3 = from, %r4 = n
	cgije	%r4, 0, .Lmoved
	sgrk	%r0, %r2, %r3
	clgrjl	%r0, %r4, .Lbackward	// to lies within from's n bytes
	lgr	%r1, %r2
	aghi	%r4, -1
	srlg	%r0, %r4, 8
	cgije	%r0, 0, .Lmove_rest
.Lmove_256:
	mvc	0(256,%r1), 0(%r3)
	la	%r1, 256(%r1)
	la	%r3, 256(%r3)
	brctg	%r0, .Lmove_256
.Lmove_rest:
	exrl	%r4, .Lmove
.Lmoved:
	br	%r14
.Lbackward:				// MVC only goes left to right
	clgijl	%r4, 8, .Lbackward_bytes
	aghi	%r4, -8
	lg	%r0, 0(%r4,%r3)
	stg	%r0, 0(%r4,%r2)
	j	.Lbackward
.Lbackward_bytes:
	cgije	%r4, 0, .Lmoved
	aghi	%r4, -1
	ic	%r0, 0(%r4,%r3)
	stc	%r0, 0(%r4,%r2)
	j	.Lbackward_bytes
.Lmove:
	mvc	0(1,%r1), 0(%r3)
	.size memmove, . - memmove

	.globl memset
	.type memset, @function
memset:					// %r2 = to, %r3 = byte, %r4 = n
	lgr	%r0, %r2		// MVCLE pads the pair %r0, %r1 from the empty pair %r4, %r5
	lgr	%r1, %r4
	lghi	%r5, 0
.Lfill:
	mvcle	%r0, %r4, 0(%r3)
	jo	.Lfill			// the CPU may stop part of the way
	br	%r14
	.size memset, . - memset

	.globl memcmp
	.type memcmp, @function
memcmp:					// %r2 = a, %r3 = b, %r4 = n
	cgije	%r4, 0, .Lequal
	aghi	%r4, -1
	srlg	%r0, %r4, 8
	cgije	%r0, 0, .Lcompare_rest
.Lcompare_256:
	clc	0(256,%r2), 0(%r3)
	jne	.Ldiffer
	la	%r2, 256(%r2)
	la	%r3, 256(%r3)
	brctg	%r0, .Lcompare_256
.Lcompare_rest:
	exrl	%r4, .Lcompare
	jne	.Ldiffer
.Lequal:
	lghi	%r2, 0
	br	%r14
.Ldiffer:
	lghi	%r2, 1
	locghil	%r2, -1
	br	%r14
.Lcompare:
	clc	0(1,%r2), 0(%r3)
	.size memcmp, . - memcmp
