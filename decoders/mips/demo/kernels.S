// memmove, memset and memcmp for the four MIPS ports, with the C ABI. An indented instruction is in a delay slot.

#if __mips64
#define WORD	8
#define ADDU	daddu
#define ADDIU	daddiu
#define SUBU	dsubu
#define STORE	sd
#define LEFT	ldl
#define RIGHT	ldr
#else
#define WORD	4
#define ADDU	addu
#define ADDIU	addiu
#define SUBU	subu
#define STORE	sw
#define LEFT	lwl
#define RIGHT	lwr
#endif

// The two halves of an unaligned load: the one that takes the word's first address, and its last.
#if __MIPSEB__
#define FIRST	LEFT
#define LAST	RIGHT
#else
#define FIRST	RIGHT
#define LAST	LEFT
#endif

	.text
	.set	noreorder

	.globl memmove
	.type memmove, @function
memmove:				// a0 = to, a1 = from, a2 = n
	SUBU	$t0, $a0, $a1
	sltu	$t0, $t0, $a2
	bnez	$t0, .Lbackward		// to lies within from's n bytes
	 move	$v0, $a0
.Lforward:
	beqz	$a2, .Lmoved
	 andi	$t0, $a0, WORD - 1
	sltiu	$t1, $a2, WORD
	or	$t0, $t0, $t1
	beqz	$t0, .Lforward_word	// to is aligned, and a word is left
	 nop
	lbu	$t2, 0($a1)
	ADDIU	$a1, $a1, 1
	ADDIU	$a2, $a2, -1
	sb	$t2, 0($a0)
	b	.Lforward
	 ADDIU	$a0, $a0, 1
.Lforward_word:
	FIRST	$t2, 0($a1)
	LAST	$t2, WORD - 1($a1)
	ADDIU	$a2, $a2, -WORD
	ADDIU	$a1, $a1, WORD
	sltiu	$t1, $a2, WORD
	STORE	$t2, 0($a0)
	beqz	$t1, .Lforward_word
	 ADDIU	$a0, $a0, WORD
	b	.Lforward
	 nop
.Lbackward:
	ADDU	$a0, $a0, $a2
	ADDU	$a1, $a1, $a2
.Lbackward_next:
	beqz	$a2, .Lmoved
	 andi	$t0, $a0, WORD - 1
	sltiu	$t1, $a2, WORD
	or	$t0, $t0, $t1
	beqz	$t0, .Lbackward_word
	 nop
	lbu	$t2, -1($a1)
	ADDIU	$a1, $a1, -1
	ADDIU	$a2, $a2, -1
	sb	$t2, -1($a0)
	b	.Lbackward_next
	 ADDIU	$a0, $a0, -1
.Lbackward_word:
	FIRST	$t2, -WORD($a1)
	LAST	$t2, -1($a1)
	ADDIU	$a2, $a2, -WORD
	ADDIU	$a1, $a1, -WORD
	sltiu	$t1, $a2, WORD
	STORE	$t2, -WORD($a0)
	beqz	$t1, .Lbackward_word
	 ADDIU	$a0, $a0, -WORD
	b	.Lbackward_next
	 nop
.Lmoved:
	jr	$ra
	 nop
	.size memmove, . - memmove

	.globl memset
	.type memset, @function
memset:					// a0 = to, a1 = byte, a2 = n
	move	$v0, $a0
	ins	$a1, $a1, 8, 8
	ins	$a1, $a1, 16, 16
#if __mips64
	dins	$a1, $a1, 32, 32
#endif
.Lfill:
	beqz	$a2, .Lfilled
	 andi	$t0, $a0, WORD - 1
	sltiu	$t1, $a2, WORD
	or	$t0, $t0, $t1
	bnezl	$t0, .Lfilled_byte	// branch-likely: the slot runs only if it is taken
	 sb	$a1, 0($a0)
	STORE	$a1, 0($a0)
	ADDIU	$a2, $a2, -WORD
	b	.Lfill
	 ADDIU	$a0, $a0, WORD
.Lfilled_byte:
	ADDIU	$a2, $a2, -1
	b	.Lfill
	 ADDIU	$a0, $a0, 1
.Lfilled:
	jr	$ra
	 nop
	.size memset, . - memset

	.globl memcmp
	.type memcmp, @function
memcmp:					// a0 = a, a1 = b, a2 = n
	ADDU	$a2, $a0, $a2
	move	$v0, $zero
.Lcompare:
	beq	$a0, $a2, .Lcompared
	 ADDIU	$a0, $a0, 1
	lbu	$t0, -1($a0)
	lbu	$t1, 0($a1)
	subu	$v0, $t0, $t1
	beqz	$v0, .Lcompare
	 ADDIU	$a1, $a1, 1
.Lcompared:
	jr	$ra
	 nop
	.size memcmp, . - memcmp
