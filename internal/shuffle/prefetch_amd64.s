//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func prefetch(mem []byte, offsets []uint32, reach uint32)
TEXT ·prefetch(SB), NOSPLIT, $0-52
	MOVQ mem_base+0(FP), SI
	MOVQ offsets_base+24(FP), DI
	MOVQ offsets_len+32(FP), CX
	MOVL reach+48(FP), DX
	ADDQ SI, DX
	TESTQ CX, CX
	JZ   done

loop:
	MOVL       (DI), AX
	PREFETCHT0 (SI)(AX*1)
	PREFETCHT0 (DX)(AX*1)
	ADDQ       $4, DI
	DECQ       CX
	JNZ        loop

done:
	RET

// func prefetchEntries(records []byte, entries []entry)
TEXT ·prefetchEntries(SB), NOSPLIT, $0-48
	MOVQ records_base+0(FP), SI
	MOVQ entries_base+24(FP), DI
	MOVQ entries_len+32(FP), CX
	TESTQ CX, CX
	JZ   done

loop:
	MOVL       8(DI), AX
	MOVL       12(DI), DX
	ADDL       $const_slack, DX
	ADDQ       SI, AX
	PREFETCHT0 (AX)
	PREFETCHT0 (AX)(DX*1)
	SHRL       $1, DX
	PREFETCHT0 (AX)(DX*1)
	ADDQ       $16, DI
	DECQ       CX
	JNZ        loop

done:
	RET
