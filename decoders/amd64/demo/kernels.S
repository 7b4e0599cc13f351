// memmove, memset and memcmp for amd64, with the C ABI. They need nothing beyond x86-64-v1.

	.text

	.globl memmove
	.type memmove, @function
memmove:				// rdi = to, rsi = from, rdx = n
	movq	%rdi, %rax
	movq	%rdi, %rcx
	subq	%rsi, %rcx
	cmpq	%rdx, %rcx
	jb	.Lbackward		// to lies within from's n bytes
.Lforward:
	cmpq	$16, %rdx
	jb	.Lforward_tail
	movups	(%rsi), %xmm0
	movups	%xmm0, (%rdi)
	addq	$16, %rsi
	addq	$16, %rdi
	subq	$16, %rdx
	jmp	.Lforward
.Lforward_tail:
	movl	%edx, %ecx
	rep movsb
	ret
.Lbackward:
	cmpq	$8, %rdx
	jb	.Lbackward_bytes
	movq	-8(%rsi,%rdx), %rcx
	movq	%rcx, -8(%rdi,%rdx)
	subq	$8, %rdx
	jmp	.Lbackward
.Lbackward_byte:
	movzbl	(%rsi,%rdx), %ecx
	movb	%cl, (%rdi,%rdx)
.Lbackward_bytes:
	subq	$1, %rdx
	jae	.Lbackward_byte
	ret
	.size memmove, . - memmove

	.globl memset
	.type memset, @function
memset:					// rdi = to, sil = byte, rdx = n
	movq	%rdi, %r8
	movzbl	%sil, %eax
	movabsq	$0x0101010101010101, %rcx
	imulq	%rcx, %rax
	movq	%rdx, %rcx
	shrq	$3, %rcx
	rep stosq
	movl	%edx, %ecx
	andl	$7, %ecx
	rep stosb
	movq	%r8, %rax
	ret
	.size memset, . - memset

	.globl memcmp
	.type memcmp, @function
memcmp:					// rdi = a, rsi = b, rdx = n
	cmpq	$16, %rdx
	jb	.Lbytes
	movdqu	(%rdi), %xmm0
	movdqu	(%rsi), %xmm1
	pcmpeqb	%xmm1, %xmm0
	pmovmskb %xmm0, %ecx
	xorl	$0xffff, %ecx		// a bit for each byte that differs
	jnz	.Lfound
	addq	$16, %rdi
	addq	$16, %rsi
	subq	$16, %rdx
	jmp	memcmp
.Lfound:
	bsfl	%ecx, %ecx
	movzbl	(%rdi,%rcx), %eax
	movzbl	(%rsi,%rcx), %ecx
	subl	%ecx, %eax
	ret
.Lbytes:
	xorl	%eax, %eax
.Lbyte:
	subq	$1, %rdx
	jb	.Lcompared
	movzbl	(%rdi), %eax
	movzbl	(%rsi), %ecx
	incq	%rdi
	incq	%rsi
	subl	%ecx, %eax
	jz	.Lbyte
.Lcompared:
	ret
	.size memcmp, . - memcmp
