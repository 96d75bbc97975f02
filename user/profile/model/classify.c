#include "profile/model/classify.h"

#include "base/text.h"

static const char *const names[CATEGORY_COUNT] = {
	[CATEGORY_GC] = "[gc]",
	[CATEGORY_JIT] = "[jit]",
	[CATEGORY_VM] = "[vm]",
	[CATEGORY_CLASS_VERIFY] = "[class_verify]",
	[CATEGORY_CLASS_INIT] = "[class_init]",
	[CATEGORY_CLASS_RESOLVE] = "[class_resolve]",
	[CATEGORY_CLASS_LOAD] = "[class_load]",
	[CATEGORY_LAMBDA_INIT] = "[lambda_init]",
	[CATEGORY_VTABLE_STUBS] = "[vtable_stubs]",
	[CATEGORY_ADAPTER] = "[c2i_adapter]",
	[CATEGORY_INTERPRETER] = "[Interpreter]",
	[CATEGORY_C1] = "[c1_comp]",
	[CATEGORY_C2] = "[c2_comp]",
	[CATEGORY_NATIVE] = "[native]",
};

struct rule {
	enum category category;
	const char *patterns[24];
};

// If libjvm.so is stripped, only the names of these threads tell their work.
static const struct rule thread_rules[] = {
	{CATEGORY_GC, {"GC Thread#*",
		       "GC task thread*",
		       "Gang worker#*",
		       "G1 *",
		       "ParGC Thread*",
		       "CMS Thread*",
		       "CMS Main Thread",
		       "Concurrent Mark*",
		       "Concurrent G1*",
		       "Shenandoah*",
		       "ZWorker*",
		       "ZDriver*",
		       "ZDirector",
		       "ZStat",
		       "ZUn*",
		       "XWorker*",
		       "XDriver",
		       "XDirector",
		       "XStat",
		       "XUn*",
		       "RuntimeWorker#*",
		       "StrDedup*",
		       "StringDedup*"}},
	{CATEGORY_JIT, {"C1 Compiler*", "C2 Compiler*", "JVMCI*", "Sweeper thread"}},
	{CATEGORY_VM,
	 {"VM Thread", "VM Periodic Tas*", "Service Thread", "Signal Dispatch*", "Monitor Deflati*",
	  "Notification Th*", "Attach Listener", "Surrogate Locke*", "JFR Recorder Th*",
	  "JFR Sampler Thr*", "JFR Thread Samp*", "AsyncLog Thread", "ArchiveWorkerTh*"}},
};

static const struct rule frame_rules[] = {
	{CATEGORY_GC,
	 {"GCTaskThread::run", "GangWorker::*", "AbstractGangWorker::run", "WorkerThread::run",
	  "ConcurrentGCThread::run", "Concurrent*Thread::run", "VM_*Collect*::doit",
	  "VM_ParallelGC*::doit", "VM_SerialGC*::doit", "VM_G1*::doit", "VM_CGC_*::doit",
	  "VM_Z*::doit", "VM_X*::doit", "VM_Shenandoah*::doit"}},
	{CATEGORY_JIT, {"CompileBroker::compiler_thread_loop"}},
	{CATEGORY_CLASS_VERIFY, {"Verifier::verify"}},
	{CATEGORY_CLASS_INIT, {"InstanceKlass::initialize*", "*.<clinit>"}},
	{CATEGORY_CLASS_RESOLVE,
	 {"LinkResolver::*", "InterpreterRuntime::resolve*", "SystemDictionary::resolve*"}},
	{CATEGORY_CLASS_LOAD, {"*ClassLoader.loadClass"}},
	{CATEGORY_LAMBDA_INIT,
	 {"*LambdaMetafactory.metafactory", "*LambdaMetafactory.altMetafactory"}},
	{CATEGORY_VTABLE_STUBS, {"vtable stub", "itable stub", "vtable chunks"}},
	{CATEGORY_ADAPTER, {"I2C/C2I*"}},
	{CATEGORY_INTERPRETER, {"Interpreter"}},
	{CATEGORY_C1, {"Runtime1::*"}},
	{CATEGORY_VM,
	 {"thread_native_entry", "java_start", "JVM_*", "Unsafe_*", "MHN_*", "jni_*", "[libjvm.so]",
	  "deoptimization", "InlineCacheBuffer", "unknown_Java", "not_walkable_Java"}},
};

const char *category_name(enum category category)
{
	return names[category];
}

static enum category match_rules(const struct rule *rules, size_t count, const char *name)
{
	for (const struct rule *rule = rules; rule < rules + count; rule++)
		if (text_matches_any(name, rule->patterns))
			return rule->category;
	return CATEGORY_NATIVE;
}

enum category category_of_thread(const char *thread_name)
{
	return match_rules(thread_rules, ARRAY_SIZE(thread_rules), thread_name ? thread_name : "");
}

// Returns the place of a cached answer, which holds the answer plus 1, or 0 until it is known.
static uint8_t *memo(struct byte_vec *known, uint32_t id)
{
	VEC_EXTEND(known, (size_t)id + 1);
	return &known->items[id];
}

static enum category category_of_frame(struct classifier *classifier, uint32_t id)
{
	uint8_t *known = memo(&classifier->frames, id);
	if (!*known) {
		struct frame_text frame = profile_frame_text(classifier->profile, id);
		enum category category =
			match_rules(frame_rules, ARRAY_SIZE(frame_rules), frame.name);
		if (category == CATEGORY_NATIVE && text_ends_with(frame.library, "libjvm.so"))
			category = CATEGORY_VM;
		*known = category + 1;
	}
	return *known - 1;
}

// Classifies a stack by its innermost Java frame, which is at `caller`, and by what that frame
// called.
static enum category category_of_java(struct classifier *classifier, struct stack stack,
				      size_t caller)
{
	bool native = false;
	for (size_t i = caller + 1; i < stack.depth; i++) {
		enum category category = category_of_frame(classifier, stack.frames[i]);
		enum frame_kind kind = profile_frame(classifier->profile, stack.frames[i])->kind;
		if (category != CATEGORY_NATIVE)
			return category;
		// Kernel frames alone are an interrupt or a page fault in the Java code itself.
		native |= (kind == FRAME_NATIVE || kind == FRAME_CPP) &&
			  !text_ends_with(profile_frame_name(classifier->profile, stack.frames[i]),
					  "_arraycopy");
	}
	if (native)
		return CATEGORY_NATIVE;
	while (caller &&
	       profile_frame(classifier->profile, stack.frames[caller])->kind == FRAME_INLINED)
		caller--;
	enum frame_kind kind = profile_frame(classifier->profile, stack.frames[caller])->kind;
	if (kind == FRAME_INTERPRETED)
		return CATEGORY_INTERPRETER;
	return kind == FRAME_C1 ? CATEGORY_C1 : CATEGORY_C2;
}

enum {
	HAS_NO_JAVA = 0x80
};

// Returns a category, which may have the bit HAS_NO_JAVA.
static unsigned classify_stack(struct classifier *classifier, struct stack stack)
{
	size_t innermost_java = SIZE_MAX;
	enum category linking = CATEGORY_NATIVE, first = CATEGORY_NATIVE;
	for (size_t i = 0; i < stack.depth; i++) {
		enum category category = category_of_frame(classifier, stack.frames[i]);
		first = MIN(first, category);
		if (category >= CATEGORY_CLASS_VERIFY && category <= CATEGORY_LAMBDA_INIT)
			linking = category;
		if (frame_kind_is_java(profile_frame(classifier->profile, stack.frames[i])->kind))
			innermost_java = i;
	}
	// A perf map has one name for all interpreted methods.
	if (innermost_java == SIZE_MAX && stack.depth && first > CATEGORY_JIT &&
	    category_of_frame(classifier, stack.frames[stack.depth - 1]) == CATEGORY_INTERPRETER)
		return CATEGORY_INTERPRETER;
	if (innermost_java == SIZE_MAX)
		return HAS_NO_JAVA | first;
	if (first <= CATEGORY_JIT)
		return first;
	return linking != CATEGORY_NATIVE ? linking
					  : category_of_java(classifier, stack, innermost_java);
}

enum category classifier_sample(struct classifier *classifier, const struct sample *sample)
{
	const struct profile *profile = classifier->profile;
	uint8_t *of_stack = memo(&classifier->stacks, sample->stack);
	if (!*of_stack)
		*of_stack = classify_stack(classifier, profile_stack(profile, sample->stack)) + 1;
	enum category category = (*of_stack & ~HAS_NO_JAVA) - 1;
	if (!(*of_stack & HAS_NO_JAVA))
		return category;

	uint8_t *of_thread = memo(&classifier->label_sets, sample->labels);
	if (!*of_thread)
		*of_thread =
			category_of_thread(profile_label(profile, sample->labels, LABEL_THREAD)) +
			1;
	return MIN(category, (enum category)(*of_thread - 1));
}

void classifier_clear(struct classifier *classifier)
{
	VEC_FREE(&classifier->frames);
	VEC_FREE(&classifier->stacks);
	VEC_FREE(&classifier->label_sets);
}
