// Does a fixed round of work again and again, until it has used the given seconds of CPU time.
// The round has inlined calls, generics, wrappers, assembly, the vDSO, a growing stack, the
// collector and, with cgo, C code that calls back. With a file name, Go's own profiler records it.
//
//	work SECONDS [FILE]
package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
	"syscall"
	"time"
)

var (
	sink uint64
	kept []byte
)

func mix(value, i uint64) uint64 { return (value*31 + i) % (i | 1<<40) }

func step(value, i uint64) uint64 { return mix(value, i) + mix(value>>3, i+1) }

//go:noinline
func inlining() {
	value := sink
	for i := uint64(0); i < 200000; i++ {
		value = step(value, i)
	}
	sink = value
}

//go:noinline
func generic[T ~uint64](value T) {
	for i := T(0); i < 500000; i++ {
		value = value*value + i
	}
	sink = uint64(value)
}

type job interface{ run() }

type grinder struct{ rounds, factor uint64 }

// A call through the interface passes a wrapper that the compiler makes.
//
//go:noinline
func (g grinder) run() {
	for i := uint64(0); i < g.rounds; i++ {
		sink = sink*g.factor + i
	}
}

var someJob job = grinder{400000, 31}

//go:noinline
func hashing() {
	var block [1 << 16]byte
	for i := 0; i < 12; i++ {
		sink += uint64(sha256.Sum256(block[:])[0])
	}
}

//go:noinline
func clock() {
	for i := 0; i < 10000; i++ {
		sink += uint64(time.Now().Nanosecond())
	}
}

// The runtime does this on the thread's own stack.
//
//go:noinline
func tracing() {
	var callers [16]uintptr
	for i := 0; i < 600; i++ {
		sink += uint64(runtime.Callers(0, callers[:]))
	}
}

//go:noinline
func allocating() {
	for i := 0; i < 40; i++ {
		kept = make([]byte, 40000)
	}
}

//go:noinline
func descend(depth int) uint64 {
	var frame [4000]uint64
	frame[depth] = sink
	if depth > 0 {
		frame[0] = descend(depth - 1)
	}
	return frame[sink%4000]
}

//go:noinline
func growing(done chan<- uint64) { done <- descend(20) }

//go:noinline
func round() {
	inlining()
	generic(sink)
	someJob.run()
	hashing()
	clock()
	tracing()
	allocating()
	done := make(chan uint64)
	for i := 0; i < 4; i++ {
		go growing(done)
		sink += <-done
	}
	throughC()
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func main() {
	seconds, err := strconv.ParseFloat(os.Args[1], 64)
	check(err)
	fmt.Println("ready")
	if len(os.Args) > 2 {
		file, err := os.Create(os.Args[2])
		check(err)
		check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}
	for cpuSeconds() < seconds {
		round()
	}
}
