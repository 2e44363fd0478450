#include "textflag.h"

#define SPLAT(c, x, y) \
	MOVL         c, AX \
	VMOVD        AX, x \
	VPBROADCASTB x, y

// HALF writes the low or high 32 bits of each mask.
#define HALF(from, to) \
	VMOVDQU   from(SI), Y4   \
	VPCMPEQB  Y4, Y0, Y5     \
	VPCMPEQB  Y4, Y1, Y6     \
	VPCMPEQB  Y4, Y2, Y7     \
	VPCMPEQB  Y4, Y3, Y8     \
	VPOR      Y6, Y7, Y6     \
	VPMOVMSKB Y5, AX         \
	VPMOVMSKB Y6, BX         \
	VPMOVMSKB Y8, DX         \
	MOVL      AX, (to)(DI)   \
	MOVL      BX, (to+8)(DI) \
	MOVL      DX, (to+16)(DI)

// func findMasksAVX2(out []masks, text []byte, separator byte)
TEXT ·findMasksAVX2(SB), NOSPLIT, $0-49
	MOVQ    out_base+0(FP), DI
	MOVQ    out_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBLZX separator+48(FP), BX
	SPLAT(BX, X0, Y0)
	SPLAT($0x0A, X1, Y1)
	SPLAT($0x0D, X2, Y2)
	SPLAT($0x22, X3, Y3)
	JMP     test

block:
	HALF(0, 0)
	HALF(32, 4)
	ADDQ $64, SI
	ADDQ $24, DI

test:
	DECQ CX
	JGE  block
	VZEROUPPER
	RET
