// The smallest file that passes for a Go program, for tests and as the fuzzer's seed. Its table has
// the layout of Go 1.20, or with -DOLD that of Go 1.18. The code is x86-64's, and never runs.

#ifdef OLD
#define MAGIC 0xfffffff0
#define START_LINE
#define WORDS_BEFORE_FUNCDATA 15
#else
#define MAGIC 0xfffffff1
#define START_LINE .long 1
#define WORDS_BEFORE_FUNCDATA 17
#endif
#ifdef __aarch64__
#define QUANTUM 4
#else
#define QUANTUM 1
#endif
#define WRAPPER 22

	.text
	.balign 32
text:
serve:	.fill 32, 1, 0x90
wrapper:
	.fill 16, 1, 0x90
planted:
	.fill 16, 1, 0x90
systemstack:
	.byte 0x64, 0x48, 0x8b, 0x04, 0x25, 0xf8, 0xff, 0xff, 0xff // mov %fs:-8, %rax
	.byte 0x48, 0x3b, 0x83, 0xc0, 0, 0, 0			   // cmp 192(%rbx), %rax
	.byte 0x48, 0x89, 0xdc					   // mov %rbx, %rsp
	.byte 0xff, 0xd7					   // call *%rdi
	.byte 0xc3						   // ret
	.fill 10, 1, 0xcc
goexit:	.fill 16, 1, 0x90
etext:

	.section .gopclntab, "a"
	.balign 8
header:	.long MAGIC
	.byte 0, 0, QUANTUM, 8
	.quad 5, 2, 0, names - header, units - header, files - header, values - header
	.quad functions - header

names:
.Lserve: .asciz "main.serve"
.Lstep:	.asciz "main.step"
.Lmix:	.asciz "example.com/shop.(*Cart).mix"
.Lwrapper: .asciz "main.(*job).run"
.Lplanted: .asciz "runtime.systemstack_switch"
.Lsystemstack: .asciz "runtime.systemstack"
.Lgoexit: .asciz "runtime.goexit"
units:	.long .Lmain - files, .Lcart - files
files:
.Lmain:	.asciz "/src/main.go"
.Lcart:	.asciz "/src/cart.go"

// A value changes by `change`, and then holds for `bytes`.
.macro value change, bytes
	.uleb128 (\change << 1) ^ -(\change >> 63 & 1), \bytes / QUANTUM
.endm

values:	.byte 0
.Lsizes: value 1, 4; value 40, 24; value -40, 4; .byte 0
.Lfiles: value 1, 16; value 1, 4; value -1, 12; .byte 0
.Llines: value 11, 8; value 1, 4; value 9, 4; value 280, 4; value -288, 12; .byte 0
.Linlined: value 0, 12; value 1, 4; value 1, 4; value 1, 4; value -3, 8; .byte 0
.Lzero:	value 1, 32; .byte 0

.macro function name, id, flags, sizes=.Lzero, files=.Lzero, lines=.Lzero, inlined=values
.Lfunction_\name:
	.long \name - text, .L\name - names, 0, 0
	.long \sizes - values, \files - values, \lines - values, 3, 0
	START_LINE
	.byte \id, \flags, 0, 4
	.long 0, 0, \inlined - values, -1, -1, -1, calls - funcdata
.endm

	.balign 8
functions:
.irp name, serve, wrapper, planted, systemstack, goexit
	.long \name - text, .Lfunction_\name - functions
.endr
	.long etext - text
	function serve, 0, 0, .Lsizes, .Lfiles, .Llines, .Linlined
	function wrapper, WRAPPER, 0
	function planted, 0, 4
	function systemstack, 20, 6
	function goexit, 8, 5

.macro inlined_call name, id, call_site
#ifdef OLD
	.long \id << 16, 0, 0, \name - names, \call_site
#else
	.long \id, \name - names, \call_site, 0
#endif
.endm

funcdata: .quad 0
calls:	inlined_call .Lstep, 0, 8
	inlined_call .Lmix, 0, 12
	inlined_call .Lwrapper, WRAPPER, 8

	.section .noptrdata, "aw"
	.balign 8
	.quad 0, header, names, units - names, units - names, units
	.fill 17, 8, 0
	.quad text
	.fill WORDS_BEFORE_FUNCDATA - 1, 8, 0
	.quad header, funcdata
	.fill 10, 8, 0
