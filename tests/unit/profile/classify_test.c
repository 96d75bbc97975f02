#include "profile/model/classify.h"

#include "support/sketch.h"

Test(classify, goes_by_frames_and_without_symbols_by_the_threads_name)
{
	const char *const cases[][3] = {
		{"[gc]", "thread_native_entry;GangWorker::run"},
		{"[gc]", "thread_native_entry;WorkerThread::run"},
		{"[gc]", "thread_native_entry;VMThread::run;VM_GenCollectFull::doit",
		 "thread=VM Thread"},
		{"[gc]", "start_thread;[libjvm.so]", "thread=G1 Conc#0"},
		{"[jit]", "thread_native_entry;CompileBroker::compiler_thread_loop"},
		{"[jit]", "start_thread;[libjvm.so]", "thread=C2 CompilerThre"},
		{"[vm]", "start_thread;[libjvm.so]", "thread=VM Thread"},
		{"[vm]", "A.f;JVM_IHashCode"},
		{"[class_load]", "A.f;java/lang/ClassLoader.loadClass;B.g"},
		{"[class_init]", "A.f;java/lang/ClassLoader.loadClass;B.<clinit>_[0]"},
		{"[Interpreter]", "thread_native_entry;A.f;B.g_[0]"},
		{"[c1_comp]", "A.f_[1];B.g_[i]"},
		{"[c2_comp]", "A.f_[0];B.g;asm_exc_page_fault_[k]"},
		{"[c2_comp]", "A.f", "thread=G1 of ours"},
		{"[vtable_stubs]", "A.f;itable stub_[s]"},
		{"[native]", "A.f;read;vfs_read_[k]"},
		{"[native]", "main;memcpy"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(profile_destroy)
		struct profile *profile = SKETCH({cases[i][1], 1, cases[i][2]});
		CLEANUP(classifier_clear) struct classifier classifier = {.profile = profile};
		const char *name =
			category_name(classifier_sample(&classifier, profile->samples.items));
		cr_expect_str_eq(name, cases[i][0], "%s: %s", name, cases[i][1]);
	}
}
