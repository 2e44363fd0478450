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

// ROW writes the rank among the delimiters (AX) of the lowest line end (BX).
#define ROW(to) \
	LEAQ    -1(BX), DX   \
	ANDNQ   DX, BX, DX   \
	BLSRQ   BX, BX       \
	ANDQ    AX, DX       \
	POPCNTQ DX, DX       \
	ADDL    R9, DX       \
	MOVL    DX, to(R13)

// CUT writes the place of the lowest delimiter.
#define CUT(to) \
	TZCNTQ AX, DX  \
	BLSRQ  AX, AX  \
	ADDL   R12, DX \
	MOVL   DX, to(R13)

// func addBMI(cuts, rows []int32, blocks []masks, start int32) (nCuts, nRows int)
TEXT ·addBMI(SB), NOSPLIT, $0-96
	MOVQ cuts_base+0(FP), R8
	MOVQ cuts_len+8(FP), R9
	MOVQ rows_base+24(FP), R10
	MOVQ rows_len+32(FP), R11
	MOVQ blocks_base+48(FP), SI
	MOVQ blocks_len+56(FP), CX
	MOVL start+72(FP), R12
	JMP  test

block:
	MOVQ    0(SI), AX
	MOVQ    8(SI), BX
	ORQ     BX, AX
	LEAQ    (R10)(R11*4), R13
	POPCNTQ BX, DX
	ADDQ    DX, R11

rows:
	ROW(0)
	ROW(4)
	ROW(8)
	ROW(12)
	ADDQ    $16, R13
	TESTQ   BX, BX
	JNZ     rows
	LEAQ    (R8)(R9*4), R13
	POPCNTQ AX, DX
	ADDQ    DX, R9

cuts:
	CUT(0)
	CUT(4)
	CUT(8)
	CUT(12)
	CUT(16)
	CUT(20)
	CUT(24)
	CUT(28)
	CUT(32)
	CUT(36)
	ADDQ  $40, R13
	TESTQ AX, AX
	JNZ   cuts
	ADDQ  $24, SI
	ADDL  $64, R12

test:
	DECQ CX
	JGE  block
	MOVQ R9, nCuts+80(FP)
	MOVQ R11, nRows+88(FP)
	RET
