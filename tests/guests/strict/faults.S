/* Programs that run everywhere but on hardware. Each symbol is an entry point: KIND_NAME has exactly one finding of
   that kind, and KIND_NAME_twin, or any other that ends so, has none. */

#include "ports.h"

#define PROGRAM(name) .balign 16; .globl name; .type name, @function; name:

	.text
PROGRAM(below_stack_parked)
	STORE(-DEPTH, SP); nop; LOAD(-DEPTH, SP); EXIT
PROGRAM(below_stack_parked_twin)
	ADD(SP, SP, -DEPTH); STORE(0, SP); nop; LOAD(0, SP); EXIT

/* A prologue that saves before it makes its frame. */
PROGRAM(below_stack_saved_early)
	STORE(-DEPTH, SP); ADD(SP, SP, -DEPTH); REPEAT; AGAIN; LOAD(0, SP); EXIT
PROGRAM(below_stack_saved_early_twin)
	STORE(-DEPTH, SP); ADD(SP, SP, -DEPTH); STORE(0, SP); REPEAT; AGAIN; LOAD(0, SP); EXIT

/* An epilogue that restores after it has given up its frame, in a loop that is reported once. */
PROGRAM(below_stack_restored_late)
	REPEAT; ADD(SP, SP, -DEPTH); STORE(0, SP); ADD(SP, SP, DEPTH); LOAD(-DEPTH, SP); AGAIN; EXIT
PROGRAM(below_stack_restored_late_twin)
	REPEAT; ADD(SP, SP, -DEPTH); STORE(0, SP); LOAD(0, SP); ADD(SP, SP, DEPTH); AGAIN; EXIT

PROGRAM(below_stack_taken_back)
	ADD(SP, SP, -DEPTH); STORE(0, SP); ADD(SP, SP, DEPTH); nop; ADD(SP, SP, -DEPTH); LOAD(0, SP); EXIT
PROGRAM(below_stack_taken_back_twin)
	ADD(SP, SP, -DEPTH); STORE(0, SP); ADD(SP, SP, DEPTH); nop; ADD(SP, SP, -DEPTH); STORE(0, SP); LOAD(0, SP); EXIT

/* The pointer goes wrong only when its loop is long since compiled. */
PROGRAM(below_stack_when_hot)
	ADD(SP, SP, -DEPTH); ADD(POINTER, SP, 0)
2:	REPEAT; LOAD(0, POINTER); AGAIN
	ADD(POINTER, SP, -DEPTH)
#if defined(__mips__)
	lw $7, 0($sp); li $8, 1; beq $7, $8, 3f; sw $8, 0($sp); b 2b; nop
#elif defined(__riscv)
	mv a4, a3; li a3, 1; bne a4, a3, 2b
#elif defined(__loongarch__)
	move $a4, $a3; li.w $a3, 1; bne $a4, $a3, 2b
#elif defined(__powerpc64__)
	cmpdi 20, 1; li 20, 1; bne 2b
#elif defined(__s390x__)
	cghi %r9, 1; lghi %r9, 1; jne 2b
#elif defined(__aarch64__)
	cmp x9, 1; mov x9, 1; b.ne 2b
#else
	cmp $1, %r9; mov $1, %r9; jne 2b
#endif
3:	EXIT
PROGRAM(below_stack_when_hot_twin)
	ADD(SP, SP, -DEPTH); ADD(POINTER, SP, 0); REPEAT; LOAD(0, POINTER); AGAIN; EXIT

/* A store that is never read, as when a stack is probed. */
PROGRAM(probe_twin)
	REPEAT; STORE(-DEPTH, SP); AGAIN; EXIT

#if defined(__riscv)
/* The kernel fills what was probed, with what it held before: the resolution of the clock is no whole second. */
PROGRAM(filled_by_kernel_twin)
	sd zero, -16(sp); addi sp, sp, -16; li a0, 0; mv a1, sp; li a7, 114; ecall; ld a0, 0(sp); EXIT
#endif

#if defined(__mips__)
PROGRAM(misaligned_load)
	lw $4, 2($sp); EXIT
PROGRAM(misaligned_load_twin)
	ulw $4, 2($sp); EXIT
PROGRAM(misaligned_delay_slot)
	b 1f; sw $4, 2($sp); 1: EXIT
PROGRAM(misaligned_delay_slot_twin)
	b 1f; sw $4, 4($sp); 1: EXIT
PROGRAM(unpredictable_quotient)
	li $4, 7; li $5, 0; div $0, $4, $5; mflo $4; sw $4, 0($sp); EXIT
PROGRAM(unpredictable_quotient_twin)
	li $4, 7; li $5, 2; div $0, $4, $5; mflo $4; sw $4, 0($sp); EXIT
PROGRAM(unpredictable_after_mul)
	li $4, 7; mult $4, $4; mul $5, $4, $4; mflo $4; beqz $4, 1f; nop; 1: EXIT
PROGRAM(unpredictable_after_mul_twin)
	li $4, 7; mult $4, $4; mflo $6; mul $5, $4, $4; beqz $6, 1f; nop; 1: EXIT
#if __mips == 64
PROGRAM(unpredictable_word_branch)
	dli $5, 0x80000005; subu $4, $0, $5; sltiu $4, $4, 1; bnez $4, 1f; nop; 1: EXIT
PROGRAM(unpredictable_word_branch_twin)
	dli $5, 0x80000005; sll $5, $5, 0; subu $4, $0, $5; sltiu $4, $4, 1; bnez $4, 1f; nop; 1: EXIT
PROGRAM(unpredictable_word_status)
	dli $5, 0x100000000; addu $4, $5, $0; li $2, 5058; syscall
PROGRAM(unpredictable_word_status_twin)
	dli $5, 0x100000000; sll $5, $5, 0; addu $4, $5, $0; li $2, 5058; syscall
/* A compiler may compute what it then does not choose. */
PROGRAM(unused_word_twin)
	dli $5, 0x100000000; li $4, 3; addiu $6, $5, 1; movn $4, $6, $0; sd $4, 0($sp); li $6, 0; EXIT
#endif

#elif defined(__riscv)
PROGRAM(misaligned_load)
	REPEAT; ld a0, 4(sp); AGAIN; EXIT
PROGRAM(misaligned_load_twin)
	REPEAT; lw a0, 4(sp); AGAIN; EXIT
/* It asks riscv_hwprobe whether that is fast. */
PROGRAM(misaligned_if_fast_twin)
	addi sp, sp, -16; li a0, 9; sd a0, 0(sp); mv a0, sp; li a1, 1; li a2, 0; li a3, 0; li a4, 0; li a7, 258; ecall
	ld a0, 8(sp); li a1, 3; bne a0, a1, 1f; ld a0, 4(sp); 1: EXIT
PROGRAM(misaligned_float_store)
	fsw fa0, 2(sp); EXIT
PROGRAM(misaligned_float_store_twin)
	fsw fa0, 4(sp); EXIT
	.option arch, +v
PROGRAM(misaligned_vector)
	vsetivli zero, 2, e32, m1, ta, ma; addi a1, sp, 2; vle32.v v1, (a1); EXIT
PROGRAM(misaligned_vector_twin)
	vsetivli zero, 2, e32, m1, ta, ma; addi a1, sp, 4; vle32.v v1, (a1); addi a1, sp, 1; vle8.v v1, (a1); EXIT
PROGRAM(unpredictable_kept_length)
	vsetivli zero, 2, e8, m1, ta, ma; vsetvli zero, zero, e32, m1, ta, ma; EXIT
PROGRAM(unpredictable_kept_length_twin)
	vsetivli zero, 2, e8, m1, ta, ma; vsetvli zero, zero, e32, m4, ta, ma; EXIT
/* A fence with a destination register. */
PROGRAM(encoding_fence)
	.4byte 0x0ff0008f; EXIT
PROGRAM(encoding_fence_twin)
	.4byte 0x0ff0000f; EXIT

#elif defined(__loongarch__)
PROGRAM(unpredictable_quotient)
	li.w $a0, 7; li.w $a1, 0; div.d $a0, $a0, $a1; st.d $a0, $sp, 0; EXIT
PROGRAM(unpredictable_quotient_twin)
	li.w $a0, 7; li.w $a1, 2; div.d $a0, $a0, $a1; st.d $a0, $sp, 0; EXIT

#elif defined(__powerpc64__)
/* The upper word of a 32-bit quotient is undefined. */
PROGRAM(unpredictable_high_word)
	li 3, 7; li 4, 2; divw 3, 3, 4; cmpdi 3, 3; beq 1f; nop; 1: EXIT
PROGRAM(unpredictable_high_word_twin)
	li 3, 7; li 4, 2; divw 3, 3, 4; cmpwi 3, 3; beq 1f; nop; 1: EXIT
/* neg r3, r3 with a register in the place of RB. */
PROGRAM(encoding_neg)
	.long 0x7c6308d0; EXIT
PROGRAM(encoding_neg_twin)
	.long 0x7c6300d0; EXIT

#elif defined(__s390x__)
PROGRAM(unpredictable_element)
	lghi %r3, 2; vlgvg %r2, %v0, 0(%r3); stg %r2, 0(%r15); EXIT
PROGRAM(unpredictable_element_twin)
	lghi %r3, 1; vlgvg %r2, %v0, 0(%r3); stg %r2, 0(%r15); EXIT
/* lgr %r2, %r3 with a bit in its third byte. */
PROGRAM(encoding_load)
	.long 0xb9041023; EXIT
PROGRAM(encoding_load_twin)
	.long 0xb9040023; EXIT
PROGRAM(below_stack_by_move)
	lay %r3, -DEPTH(%r15); mvc 0(16,%r3), 0(%r15); mvc 16(16,%r15), 0(%r3); EXIT
PROGRAM(below_stack_by_move_twin)
	lay %r15, -DEPTH(%r15); mvc 0(16,%r15), 32(%r15); mvc 16(16,%r15), 0(%r15); EXIT

#elif defined(__aarch64__)
/* ldp x0, x0, [sp] */
PROGRAM(unpredictable_pair)
	.inst 0xa94003e0; str x0, [sp]; EXIT
PROGRAM(unpredictable_pair_twin)
	ldp x0, x1, [sp]; str x0, [sp]; EXIT
PROGRAM(unpredictable_stack_pointer)
	sub sp, sp, 8; str x0, [sp]; EXIT
PROGRAM(unpredictable_stack_pointer_twin)
	sub sp, sp, 16; str x0, [sp]; EXIT
/* fcmp d0, #0.0 with a register in the place of Rm. */
PROGRAM(encoding_compare)
	.inst 0x1e612008; EXIT
PROGRAM(encoding_compare_twin)
	.inst 0x1e602008; EXIT

#elif defined(__x86_64__)
PROGRAM(unpredictable_double_shift)
	mov $20, %cl; shld %cl, %si, %di; mov %di, (%rsp); EXIT
PROGRAM(unpredictable_double_shift_twin)
	mov $12, %cl; shld %cl, %si, %di; mov %di, (%rsp); EXIT
#endif

#if defined(__x86_64__)
PROGRAM(red_zone_twin)
	STORE(-128, SP); LOAD(-128, SP); EXIT
#elif defined(__powerpc64__)
PROGRAM(red_zone_twin)
	STORE(-288, SP); LOAD(-288, SP); EXIT
#endif
