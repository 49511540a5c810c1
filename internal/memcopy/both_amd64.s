#include "textflag.h"

// func moveBoth(dst, theirs, ownDst, own *byte, n int)
TEXT ·moveBoth(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ theirs+8(FP), SI
	MOVQ ownDst+16(FP), DX
	MOVQ own+24(FP), BX
	MOVQ n+32(FP), CX
	XORL AX, AX
	PCALIGN $64

next:
	VMOVDQU (SI)(AX*1), Y0
	VMOVDQU 32(SI)(AX*1), Y1
	VMOVDQU (BX)(AX*1), Y2
	VMOVDQU 32(BX)(AX*1), Y3
	VMOVDQU Y0, (DI)(AX*1)
	VMOVDQU Y1, 32(DI)(AX*1)
	VMOVDQU Y2, (DX)(AX*1)
	VMOVDQU Y3, 32(DX)(AX*1)
	ADDQ    $64, AX
	CMPQ    AX, CX
	JB      next
	VZEROUPPER
	RET

// func tradeLines(dst, theirs, ownDst, own, next *byte, n int)
TEXT ·tradeLines(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ theirs+8(FP), SI
	MOVQ ownDst+16(FP), DX
	MOVQ own+24(FP), BX
	MOVQ next+32(FP), R8
	MOVQ n+40(FP), CX
	XORL AX, AX
	PCALIGN $64

line:
	VMOVDQU (SI)(AX*1), Y0
	VMOVDQU 32(SI)(AX*1), Y1
	VMOVDQU (R8)(AX*1), Y4
	VMOVDQU 32(R8)(AX*1), Y5
	VMOVDQU (BX)(AX*1), Y2
	VMOVDQU 32(BX)(AX*1), Y3
	VMOVDQU Y0, (DI)(AX*1)
	VMOVDQU Y1, 32(DI)(AX*1)
	VMOVDQU Y4, (SI)(AX*1)
	VMOVDQU Y5, 32(SI)(AX*1)
	VMOVDQU Y2, (DX)(AX*1)
	VMOVDQU Y3, 32(DX)(AX*1)
	ADDQ    $64, AX
	CMPQ    AX, CX
	JB      line
	VZEROUPPER
	RET
