#include "go_asm.h"
#include "textflag.h"

#define APPLY(body, offset, index) \
	VMOVUPS offset(SI)(index*1), V0; \
	VMOVUPS offset(DX)(index*1), V1; \
	body

// R8 names the kernel. DI, SI and DX are dst, a and b, BX and CX the offsets of the last
// vector and of the one before it, and AX the bytes done. Those two vectors may overlap
// the rest, so they are computed before anything is stored. A loop that straddles more
// cache lines than it must takes longer.
#define KERNEL(id, loop, next, body) \
	CMPQ    R8, $(id);           \
	JNE     next;                \
	APPLY(body, 0, BX);          \
	VMOVAPS V0, V4;              \
	APPLY(body, 0, CX);          \
	VMOVAPS V0, V5;              \
	TESTQ   CX, CX;              \
	JEQ     last;                \
	PCALIGN $64;                 \
loop:                            \
	APPLY(body, 0, AX);          \
	VMOVUPS V0, (DI)(AX*1);      \
	APPLY(body, WIDTH, AX);      \
	VMOVUPS V0, WIDTH(DI)(AX*1); \
	ADDQ    $(2*WIDTH), AX;      \
	CMPQ    AX, CX;              \
	JB      loop;                \
	JMP     last;                \
next:

#define BEGIN \
	MOVQ    kernel+0(FP), R8; \
	MOVQ    dst+8(FP), DI;    \
	MOVQ    a+16(FP), SI;     \
	MOVQ    b+24(FP), DX;     \
	MOVQ    n+32(FP), BX;     \
	XORL    AX, AX;           \
	SUBQ    $WIDTH, BX;       \
	MOVQ    BX, CX;           \
	SUBQ    $WIDTH, CX;       \
	CMOVQLT AX, CX

#define END \
	MOVB    $0, ret+40(FP);  \
	RET;                     \
last:                        \
	VMOVUPS V5, (DI)(CX*1);  \
	VMOVUPS V4, (DI)(BX*1);  \
	VZEROUPPER;              \
	MOVB    $1, ret+40(FP);  \
	RET

#define ONE(OP) OP V1, V0, V0

#define UNORDERED $3

// x86's minimum and maximum return their last operand for two zeros or a NaN. Both
// orders joined give the right zero, and a sum gives the right NaN.
#define EXTREME(OP, JOIN, CMP, ADD, BLEND) \
	OP      V1, V0, V2;            \
	OP      V0, V1, V3;            \
	JOIN    V3, V2, V2;            \
	CMP     UNORDERED, V1, V0, K1; \
	ADD     V1, V0, K1, V2;        \
	VMOVAPS V2, V0

#define WIDTH 64
#define V0 Z0
#define V1 Z1
#define V2 Z2
#define V3 Z3
#define V4 Z4
#define V5 Z5

TEXT ·runAVX512(SB), NOSPLIT, $0-41
	BEGIN

#include "kernels_amd64.h"
	KERNEL(const_opMax+8, max64, notMax64, ONE(VPMAXSQ))
	KERNEL(const_opMin+8, min64, notMin64, ONE(VPMINSQ))
	KERNEL(const_opMax+const_laneUnsigned+8, maxU64, notMaxU64, ONE(VPMAXUQ))
	KERNEL(const_opMin+const_laneUnsigned+8, minU64, notMinU64, ONE(VPMINUQ))
	KERNEL(const_opProd+8, prod64, notProd64, ONE(VPMULLQ))
	END

#undef EXTREME
#undef WIDTH
#undef V0
#undef V1
#undef V2
#undef V3
#undef V4
#undef V5

#define EXTREME(OP, JOIN, CMP, ADD, BLEND) \
	OP    V1, V0, V2;            \
	OP    V0, V1, V3;            \
	JOIN  V3, V2, V2;            \
	CMP   UNORDERED, V1, V0, V3; \
	ADD   V1, V0, V0;            \
	BLEND V3, V0, V2, V0

// GREATER takes b where X is greater than Y.
#define GREATER(X, Y) \
	VPCMPGTQ  Y, X, V2; \
	VBLENDVPD V2, V1, V0, V0

#define WIDTH 32
#define V0 Y0
#define V1 Y1
#define V2 Y2
#define V3 Y3
#define V4 Y4
#define V5 Y5

TEXT ·runAVX2(SB), NOSPLIT, $0-41
	BEGIN

#include "kernels_amd64.h"
	KERNEL(const_opMax+8, max64, notMax64, GREATER(V1, V0))
	KERNEL(const_opMin+8, min64, notMin64, GREATER(V0, V1))
	END
