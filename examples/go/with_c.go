//go:build cgo

package main

/*
extern void calledBack(void);

static __attribute__((noinline)) unsigned long spin_in_c(void)
{
	volatile unsigned long sum = 0;
	for (unsigned long i = 0; i < 600000; i++)
		sum += i;
	return sum;
}

static inline unsigned long work_in_c(void)
{
	calledBack();
	return spin_in_c() + 1;
}
*/
import "C"

//export calledBack
func calledBack() { grinder{400000, 33}.run() }

//go:noinline
func throughC() { sink += uint64(C.work_in_c()) }
