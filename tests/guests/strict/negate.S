// The manual's example of an unpredictable operation, for mips64.
	.globl	__start
	.type	__start, @function
__start:
	dli	$5, 0x100000000
	negu	$4, $5
	sd	$4, 0($sp)
	move	$4, $0
	li	$2, 5058 // exit
	syscall
	.size	__start, . - __start
