//go:build !purego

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
