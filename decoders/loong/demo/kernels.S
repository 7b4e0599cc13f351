// memmove, memset and memcmp for loong64, with the C ABI. They use LSX, and lean on unaligned accesses.

	.text

	.globl memmove
	.type memmove, @function
memmove:				// a0 = to, a1 = from, a2 = n
	sub.d	$t0, $a0, $a1
	ori	$t2, $zero, 16
	bltu	$t0, $a2, .Lbackward	// to lies within from's n bytes
	move	$a3, $a0
.Lforward_vectors:
	bltu	$a2, $t2, .Lforward_word
	vld	$vr0, $a1, 0
	vst	$vr0, $a3, 0
	addi.d	$a1, $a1, 16
	addi.d	$a3, $a3, 16
	addi.d	$a2, $a2, -16
	b	.Lforward_vectors
.Lforward_word:				// in one piece, as it may be a pointer
	andi	$t1, $a2, 8
	beqz	$t1, .Lforward_bytes
	ld.d	$t0, $a1, 0
	st.d	$t0, $a3, 0
.Lforward_bytes:			// t1 = how many of the last n are done
	beq	$t1, $a2, .Lmoved
	ldx.b	$t0, $a1, $t1
	stx.b	$t0, $a3, $t1
	addi.d	$t1, $t1, 1
	b	.Lforward_bytes
.Lbackward:				// n is the index of the end
	bltu	$a2, $t2, .Lbackward_word
	addi.d	$a2, $a2, -16
	vldx	$vr0, $a1, $a2
	vstx	$vr0, $a0, $a2
	b	.Lbackward
.Lbackward_word:
	andi	$t1, $a2, 8
	beqz	$t1, .Lbackward_bytes
	addi.d	$a2, $a2, -8
	ldx.d	$t0, $a1, $a2
	stx.d	$t0, $a0, $a2
.Lbackward_bytes:
	beqz	$a2, .Lmoved
	addi.d	$a2, $a2, -1
	ldx.b	$t0, $a1, $a2
	stx.b	$t0, $a0, $a2
	b	.Lbackward_bytes
.Lmoved:
	ret
	.size memmove, . - memmove

	.globl memset
	.type memset, @function
memset:					// a0 = to, a1 = byte, a2 = n
	vreplgr2vr.b	$vr0, $a1
	ori	$t2, $zero, 16
.Lfill_vectors:
	bltu	$a2, $t2, .Lfill_word
	addi.d	$a2, $a2, -16
	vstx	$vr0, $a0, $a2
	b	.Lfill_vectors
.Lfill_word:
	andi	$t1, $a2, 8
	beqz	$t1, .Lfill_bytes
	addi.d	$a2, $a2, -8
	fstx.d	$fa0, $a0, $a2		// fa0 is the low half of vr0
.Lfill_bytes:
	beqz	$a2, .Lfilled
	addi.d	$a2, $a2, -1
	stx.b	$a1, $a0, $a2
	b	.Lfill_bytes
.Lfilled:
	ret
	.size memset, . - memset

	.globl memcmp
	.type memcmp, @function
memcmp:					// a0 = a, a1 = b, a2 = n
	move	$t3, $zero		// the index
	move	$t0, $zero		// the result
.Lcompare_vectors:
	addi.d	$t4, $t3, 16
	bltu	$a2, $t4, .Lcompare_bytes
	vldx	$vr0, $a0, $t3
	vldx	$vr1, $a1, $t3
	vxor.v	$vr0, $vr0, $vr1
	vsetnez.v	$fcc0, $vr0
	bcnez	$fcc0, .Lcompare_bytes	// the difference lies in these 16
	move	$t3, $t4
	b	.Lcompare_vectors
.Lcompare_bytes:
	beq	$t3, $a2, .Lcompared
	ldx.bu	$t0, $a0, $t3
	ldx.bu	$t1, $a1, $t3
	addi.d	$t3, $t3, 1
	sub.d	$t0, $t0, $t1
	beqz	$t0, .Lcompare_bytes
.Lcompared:
	move	$a0, $t0
	ret
	.size memcmp, . - memcmp
