#include "go_asm.h"
#include "textflag.h"

DATA repeated<>+0(SB)/4, $0x22222222  // quote
DATA repeated<>+4(SB)/4, $0x5C5C5C5C  // backslash
DATA repeated<>+8(SB)/4, $0x1F1F1F1F  // the last control character
DATA repeated<>+12(SB)/4, $0x46464646 // moves the digits to the top of int8
DATA repeated<>+16(SB)/4, $0x76767676 // 0, so moved
GLOBL repeated<>(SB), RODATA|NOPTR, $20

// WITHIN gives up unless AX is within the text.
#define WITHIN \
	CMPQ AX, R8 \
	JGE  done

// SPECIALS finds the quotes, backslashes and control characters in 32 bytes.
#define SPECIALS(from, mask) \
	VMOVDQU   from(SI)(AX*1), Y5 \
	VPCMPEQB  Y5, Y0, Y6         \
	VPCMPEQB  Y5, Y1, Y7         \
	VPMINUB   Y5, Y2, Y8         \
	VPCMPEQB  Y5, Y8, Y8         \
	VPOR      Y6, Y7, Y6         \
	VPOR      Y6, Y8, Y6         \
	VPMOVMSKB Y6, mask

// DIGITS passes 1 to 31 digits, and leaves their number in BX.
#define DIGITS \
	WITHIN                       \
	VPADDB    (SI)(AX*1), Y3, Y5 \
	VPCMPGTB  Y5, Y4, Y5         \
	VPMOVMSKB Y5, BX             \
	TZCNTL    BX, BX             \
	TESTL     $31, BX            \
	JZ        done               \
	ADDQ      BX, AX

// func skipForeseenAVX2(text []byte, at int, leads []vectorLead, spans *span) int
TEXT ·skipForeseenAVX2(SB), NOSPLIT, $0-72
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), R8
	MOVQ         at+24(FP), AX
	MOVQ         leads_base+32(FP), R9
	MOVQ         leads_len+40(FP), R10
	MOVQ         spans+56(FP), DI
	XORL         CX, CX
	VPBROADCASTD repeated<>+0(SB), Y0
	VPBROADCASTD repeated<>+4(SB), Y1
	VPBROADCASTD repeated<>+8(SB), Y2
	VPBROADCASTD repeated<>+12(SB), Y3
	VPBROADCASTD repeated<>+16(SB), Y4
	WITHIN

member:
	CMPQ      CX, R10
	JEQ       done
	MOVL      vectorLead_length(R9), DX
	TESTL     DX, DX
	JZ        done
	VMOVDQU   (SI)(AX*1), Y5
	VPCMPEQB  vectorLead_text(R9), Y5, Y5
	VPMOVMSKB Y5, BX
	ANDNL     vectorLead_used(R9), BX, BX
	JNZ       done
	ADDQ      DX, AX

value:
	WITHIN
	MOVQ    AX, R11
	MOVBLZX (SI)(AX*1), DX
	CMPB    DX, $0x22
	JEQ     string
	CMPB    DX, $0x39
	JHI     word
	CMPB    DX, $0x30
	JCC     whole
	INCQ    AX
	CMPB    DX, $0x20
	JEQ     value
	CMPB    DX, $0x2D      // minus
	JNE     done
	MOVBLZX (SI)(AX*1), DX

whole:
	DIGITS
	CMPB DX, $0x30
	JNE  fraction
	CMPL BX, $1    // no digit follows a leading zero
	JNE  done

fraction:
	CMPB (SI)(AX*1), $0x2E
	JNE  exponent
	INCQ AX
	DIGITS

exponent:
	MOVBLZX (SI)(AX*1), DX
	ORL     $0x20, DX
	CMPB    DX, $0x65
	JEQ     done
	JMP     found

word:
	MOVL (SI)(AX*1), DX
	ADDQ $4, AX
	CMPL DX, $0x6C6C756E     // null
	JEQ  found
	CMPL DX, $0x65757274     // true
	JEQ  found
	CMPL DX, $0x736C6166     // fals
	JNE  done
	INCQ AX
	CMPB -1(SI)(AX*1), $0x65
	JEQ  found
	JMP  done

string:
	INCQ AX

text:
	WITHIN
	SPECIALS(0, BX)
	SPECIALS(32, DX)
	SHLQ   $32, DX
	ORQ    DX, BX
	TZCNTQ BX, BX
	LEAQ   (AX)(BX*1), AX
	JCS    text
	CMPB   (SI)(AX*1), $0x22
	JNE    done
	INCQ   AX

found:
	WITHIN
	MOVL R11, span_start(DI)
	MOVL AX, span_end(DI)
	ADDQ $span__size, DI
	ADDQ $vectorLead__size, R9
	INCQ CX
	JMP  member

done:
	MOVQ CX, ret+64(FP)
	VZEROUPPER
	RET
