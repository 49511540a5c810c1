//go:build !mcalite && !noasm

#include "textflag.h"
#include "go_asm.h"

GLOBL ·trampolineABI0(SB), NOPTR|RODATA, $8
DATA ·trampolineABI0(SB)/8, $trampoline<>(SB)
GLOBL ·pollABI0(SB), NOPTR|RODATA, $8
DATA ·pollABI0(SB)/8, $poll<>(SB)

TEXT ·asmcgocall(SB), NOSPLIT|NOFRAME, $0-20
	JMP runtime·asmcgocall(SB)

// REGISTER loads argument i, or goes to the call if there are no more.
#define REGISTER(i, reg) \
	CMPQ AX, $i; \
	JEQ  call;   \
	MOVQ (8*i)(R10), reg

// trampoline runs on the system stack under the C convention, with a *frame in
// DI. Its own frame is ten stack arguments, the saved DI, and a word that keeps
// SP a multiple of 16 at the call.
TEXT trampoline<>(SB), NOSPLIT, $96
	MOVQ DI, 80(SP)
	MOVQ frame_fn(DI), R11
	MOVQ frame_args(DI), R10
	MOVQ frame_n(DI), AX

spill:
	CMPQ AX, $6
	JLE  registers
	DECQ AX
	MOVQ (R10)(AX*8), CX
	MOVQ CX, -48(SP)(AX*8)
	JMP  spill

registers:
	REGISTER(0, DI)
	REGISTER(1, SI)
	REGISTER(2, DX)
	REGISTER(3, CX)
	REGISTER(4, R8)
	REGISTER(5, R9)

call:
	XORL AX, AX // no vector arguments, should the callee be variadic
	CALL R11
	MOVQ 80(SP), DI
	MOVQ AX, frame_result(DI)
	RET

// poll is trampoline for a *Poll.
TEXT poll<>(SB), NOSPLIT, $16
	MOVQ DI, 0(SP)

next:
	MOVQ Poll_Func(DI), R11
	MOVQ (Poll_Args+8)(DI), SI
	MOVQ (Poll_Args+16)(DI), DX
	MOVQ (Poll_Args+24)(DI), CX
	MOVQ Poll_Args(DI), DI
	CALL R11
	MOVQ 0(SP), DI
	CMPL AX, $const_again
	JNE  done
	SUBQ $1, Poll_Retries(DI)
	JGE  next

done:
	MOVQ AX, Poll_Result(DI)
	RET
