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

// LEADS turns each byte of y into whether it is C2, E1, E2 or E3.
#define LEADS(y) \
	VPADDB   Y3, y, Y5 \
	VPCMPGTB Y5, Y4, Y5 \
	VPCMPEQB Y2, y, y \
	VPOR     Y5, y, y

// func classify(text []byte) (spaces, leads uint64)
TEXT ·classify(SB), NOSPLIT, $0-40
	CMPB ·useVector(SB), $0
	JEQ  portable
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), DX
	XORL AX, AX
	XORL BX, BX
	XORL CX, CX
	TESTQ DX, DX
	JEQ  done

	// A load past the end of text must stay within its page.
	MOVL SI, DI
	ANDL $4095, DI
	CMPL DI, $(4096-64)
	JHI  nearPageEnd

load:
	VMOVDQU        (SI), Y0
	VMOVDQU        32(SI), Y1
	VBROADCASTI128 spaceTable<>(SB), Y2
	VPSHUFB        Y0, Y2, Y3
	VPSHUFB        Y1, Y2, Y4
	VPCMPEQB       Y0, Y3, Y3
	VPCMPEQB       Y1, Y4, Y4
	MASK(Y3, Y4, AX)
	VPOR           Y0, Y1, Y2
	VPMOVMSKB      Y2, DI
	TESTL          DI, DI
	JEQ            shift
	VPBROADCASTD   constants<>+0(SB), Y2
	VPBROADCASTD   constants<>+4(SB), Y3
	VPBROADCASTD   constants<>+8(SB), Y4
	LEADS(Y0)
	LEADS(Y1)
	MASK(Y0, Y1, BX)
	SHRQ           CX, BX

shift:
	SHRQ CX, AX
	VZEROUPPER

done:
	MOVQ AX, spaces+24(FP)
	MOVQ BX, leads+32(FP)
	RET

nearPageEnd:
	// Load the block that ends with text, which starts in this same page.
	CMPQ DX, $64
	JGE  load
	MOVL $64, CX
	SUBQ DX, CX
	SUBQ CX, SI
	JMP  load

portable:
	JMP ·classifyPortable(SB)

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
