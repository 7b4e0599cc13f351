// Exits with 0 if a handler finds xr31, fcc3 and the FCSR in its frame, and if they come back as it left them there.

#define PC 176
#define EXTENSION (PC + 272)
#define XR31_TOP (EXTENSION + 16 + 31 * 32 + 24)
#define FCC (EXTENSION + 16 + 32 * 32)
#define FCSR (FCC + 8)

// Exits with `status` unless t0 is `value`.
.macro expect value, status
	li.d	$t1, \value
	li.w	$a0, \status
	bne	$t0, $t1, exit
.endm

	.globl _start
_start:
	li.w	$a0, 5			// SIGTRAP
	la.pcrel $a1, action
	li.w	$a2, 0
	li.w	$a3, 8
	li.w	$a7, 134		// rt_sigaction
	syscall	0
	xvrepli.d $xr31, 77
	xvsetnez.v $fcc3, $xr31
	li.w	$t0, 0x200
	movgr2fcsr $fcsr0, $t0
	break	0
	xvpickve2gr.d $t0, $xr31, 3
	expect	78, 1
	xvpickve2gr.d $t0, $xr31, 2
	expect	77, 2
	movcf2gr $t0, $fcc3
	expect	1, 3
	movfcsr2gr $t0, $fcsr0
	expect	0x200, 4
	li.w	$a0, 0
exit:
	li.w	$a7, 94			// exit_group
	syscall	0

handler:				// a2 = the ucontext
	ld.wu	$t0, $a2, EXTENSION
	expect	0x41535801, 5
	ld.d	$t0, $a2, FCC
	expect	1 << 24, 6
	ld.wu	$t0, $a2, FCSR
	expect	0x200, 7
	ld.d	$t0, $a2, XR31_TOP
	expect	77, 8
	addi.d	$t0, $t0, 1
	st.d	$t0, $a2, XR31_TOP
	ld.d	$t0, $a2, PC
	addi.d	$t0, $t0, 4
	st.d	$t0, $a2, PC
	xvrepli.d $xr31, 0
	movgr2cf $fcc3, $zero
	movgr2fcsr $fcsr0, $zero
	ret

	.data
action:
	.dword	handler, 4, 0		// SA_SIGINFO, and an empty mask
