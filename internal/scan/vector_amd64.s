//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// A byte is a space if it equals the entry that VPSHUFB selects by its low
// four bits.
DATA spaceTable<>+0(SB)/8, $0x0000000000000020 // space
DATA spaceTable<>+8(SB)/8, $0x00000d0c0b0a0900 // \t \n \v \f \r
GLOBL spaceTable<>(SB), RODATA|NOPTR, $16

DATA constants<>+0(SB)/4, $0xc2c2c2c2
DATA constants<>+4(SB)/4, $0x9f9f9f9f  // adding it turns E1, E2, E3 into the least int8s
DATA constants<>+8(SB)/4, $0x83838383  // the int8 after those
DATA constants<>+12(SB)/4, $0x0a0a0a0a
DATA constants<>+16(SB)/4, $0x0d0d0d0d
GLOBL constants<>(SB), RODATA|NOPTR, $20

// MASK puts the high bits of the 64 bytes in low and high into out.
#define MASK(low, high, out) \
	VPMOVMSKB low, out \
	VPMOVMSKB high, R11 \
	SHLQ      $32, R11 \
	ORQ       R11, out

// LIST appends the places of the low eight bits of AX to the edges, counting
// from R9, which holds the same place in each byte.
#define LIST \
	MOVBLZX AL, R11 \
	SHRL    $8, AX \
	MOVQ    (R8)(R11*8), R12 \
	ADDQ    R9, R12 \
	MOVQ    R12, window_edges(DI)(BX*1) \
	POPCNTL R11, R11 \
	ADDL    R11, BX \
	ADDQ    R10, R9

// func findEdges(w *window, text []byte, afterSpace int) (n int, hasLeads bool)
TEXT ·findEdges(SB), NOSPLIT, $0-49
	CMPB ·useVector(SB), $0
	JEQ  portable
	MOVQ text_base+8(FP), SI
	MOVQ text_len+16(FP), DX
	CMPQ DX, $const_windowSize
	JGE  whole

	// The last load runs past the end of text, and must stay within its page.
	TESTL DX, DX
	JEQ   portable
	LEAL  -1(SI)(DX*1), AX
	ANDL  $4095, AX
	CMPL  AX, $(4096-const_stepSize)
	JGE   portable
	MOVL  DX, CX
	JMP   start

whole:
	MOVL $(const_windowSize-1), DX
	MOVL $const_windowSize, CX

start:
	MOVQ           w+0(FP), DI
	MOVQ           afterSpace+32(FP), R13
	XORL           $1, R13
	LEAQ           ·places(SB), R8
	XORL           R9, R9
	MOVQ           $0x0808080808080808, R10
	XORL           BX, BX
	VBROADCASTI128 spaceTable<>(SB), Y2
	VPBROADCASTD   constants<>+0(SB), Y3
	VPBROADCASTD   constants<>+4(SB), Y4
	VPBROADCASTD   constants<>+8(SB), Y5
	MOVB           $0, hasLeads+48(FP)
	VPXOR          X6, X6, X6
	VMOVDQU        Y6, window_leads(DI)

step:
	// CX bytes are left. R12 marks those that this step covers, and R13 is 1 if
	// the byte before them is in a word.
	MOVL    $-1, R12
	BZHIL   CX, R12, R11
	CMPL    CX, $const_stepSize
	CMOVLLT R11, R12
	VMOVDQU (SI), Y0
	VPMOVMSKB Y0, AX
	TESTL   R12, AX
	JNE     leads

spaces:
	VPSHUFB   Y0, Y2, Y1
	VPCMPEQB  Y0, Y1, Y1
	VPMOVMSKB Y1, R11
	ANDNL     R12, R11, R11
	LEAL      (R13)(R11*2), AX
	XORL      R11, AX
	SHRL      $31, R11
	MOVL      R11, R13
	TESTL     AX, AX
	JEQ       none
	LIST
	LIST
	LIST
	LIST

next:
	ADDQ      $const_stepSize, SI
	SUBL      $const_stepSize, CX
	SUBL      $const_stepSize, DX
	JGE       step
	VZEROUPPER
	MOVQ      BX, n+40(FP)
	RET

none:
	LEAQ (R9)(R10*4), R9
	JMP  next

leads:
	VPADDB    Y4, Y0, Y1
	VPCMPGTB  Y1, Y5, Y1
	VPCMPEQB  Y3, Y0, Y6
	VPOR      Y6, Y1, Y1
	VPMOVMSKB Y1, AX
	MOVBLZX   R9, R11
	SHRL      $5, R11
	ANDL      R12, AX
	MOVL      AX, window_leads(DI)(R11*4)
	SETNE     AX
	ORB       AX, hasLeads+48(FP)
	JMP       spaces

portable:
	JMP ·findEdgesPortable(SB)

// ENDS marks, in y, the LFs at offset and the CRs that no LF follows.
#define ENDS(offset, y) \
	VPCMPEQB offset(SI)(CX*1), Y5, y \
	VPCMPEQB (offset+1)(SI)(CX*1), Y4, Y2 \
	VPANDN   y, Y2, y \
	VPCMPEQB offset(SI)(CX*1), Y4, Y2 \
	VPOR     Y2, y, y

// STORE writes the place of the lowest bit of AX, or rubbish, and clears it.
#define STORE(offset) \
	TZCNTQ AX, R9 \
	ADDL   CX, R9 \
	MOVL   R9, offset(R10) \
	BLSRQ  AX, AX

// func lineEndsVector(ends *LineIndex, text []byte, from int) int
TEXT ·lineEndsVector(SB), NOSPLIT, $0-48
	XORL BX, BX
	CMPB ·useVector(SB), $0
	JEQ  done
	MOVQ ends+0(FP), DI
	MOVQ text_base+8(FP), SI
	MOVQ text_len+16(FP), DX
	MOVQ from+32(FP), CX
	SUBQ $64, DX
	VPBROADCASTD constants<>+12(SB), Y4
	VPBROADCASTD constants<>+16(SB), Y5

block:
	CMPQ CX, DX // a block needs the byte after it too
	JGE  clear
	CMPQ BX, $(const_lineIndexSize-64)
	JGT  clear
	ENDS(0, Y0)
	ENDS(32, Y1)
	MASK(Y0, Y1, AX)
	LEAQ    (DI)(BX*4), R10
	POPCNTQ AX, R8
	ADDQ    R8, BX

four:
	// Storing more than were found spares a branch that could not be predicted.
	STORE(0)
	STORE(4)
	STORE(8)
	STORE(12)
	LEAQ 16(R10), R10
	JNE  four
	ADDQ $64, CX
	JMP  block

clear:
	VZEROUPPER

done:
	MOVQ BX, ret+40(FP)
	RET

// func findPair(a, b []byte, n int, x, y byte) (skip int, found bool)
TEXT ·findPair(SB), NOSPLIT, $0-73
	MOVQ a_base+0(FP), SI
	MOVQ b_base+24(FP), DI
	MOVQ n+48(FP), DX
	LEAQ x+56(FP), AX
	VPBROADCASTB (AX), Y4
	LEAQ y+57(FP), AX
	VPBROADCASTB (AX), Y5
	SUBQ $64, DX
	XORL CX, CX
	MOVB $0, found+72(FP)

block:
	CMPQ     CX, DX
	JGT      done
	VPCMPEQB (SI)(CX*1), Y4, Y0
	VPCMPEQB 32(SI)(CX*1), Y4, Y1
	VPCMPEQB (DI)(CX*1), Y5, Y2
	VPCMPEQB 32(DI)(CX*1), Y5, Y3
	VPAND    Y2, Y0, Y0
	VPAND    Y3, Y1, Y1
	VPOR     Y0, Y1, Y2
	ADDQ     $64, CX
	VPTEST   Y2, Y2
	JEQ      block
	MASK(Y0, Y1, AX)
	TZCNTQ   AX, AX
	LEAQ     -64(CX)(AX*1), CX
	MOVB     $1, found+72(FP)

done:
	VZEROUPPER
	MOVQ CX, skip+64(FP)
	RET
