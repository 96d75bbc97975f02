// The native half of examples/java/Leaks.java: a decoder that frees its scratch space, and forgets
// to free its result.
#include <jni.h>
#include <stdlib.h>
#include <string.h>

// The compiler must not see that nobody uses the blocks.
static void *volatile last_block;

static __attribute__((noinline)) void use_scratch(size_t size)
{
	last_block = calloc(1, size);
	free(last_block);
	last_block = NULL;
}

static __attribute__((noinline)) void leak_block(size_t size)
{
	last_block = malloc(size);
	if (last_block)
		memset(last_block, 1, size);
	last_block = NULL;
}

JNIEXPORT void JNICALL Java_Leaks_decode(JNIEnv *env, jclass class, jint bytes);

JNIEXPORT void JNICALL Java_Leaks_decode(JNIEnv *env, jclass class, jint bytes)
{
	(void)env;
	(void)class;
	use_scratch(2 * (size_t)bytes);
	leak_block((size_t)bytes);
	last_block = NULL; // This keeps the call above from becoming a jump.
}
