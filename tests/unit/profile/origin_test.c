#include "profile/analysis/origin.h"

#include "support/sketch.h"

static enum origin origin_of(const char *name)
{
	CLEANUP(profile_destroy) struct profile *profile = sketch_create(NULL, 0);
	return origin_of_frame(profile,
			       profile_stack(profile, sketch_stack(profile, name)).frames[0]);
}

Test(origin, the_runtimes_of_jvm_languages_are_not_the_application)
{
	static const char *const names[] = {
		"groovy/lang/Closure.call",
		"org/codehaus/groovy/vmplugin/v8/IndyInterface.fromCache",
		"org.codehaus.groovy.runtime.DefaultGroovyMethods.each",
		"org/apache/groovy/util/concurrent/ManagedIdentityConcurrentMap.get",
		"groovyjarjarasm/asm/ClassWriter.toByteArray",
		"java_util_List$add.call",
		"clojure/lang/AFn.applyToHelper",
		"clojure/core$map$fn__5935.invoke",
		"kotlin/coroutines/jvm/internal/BaseContinuationImpl.resumeWith",
		"kotlinx/coroutines/DispatchedTask.run",
		"scala/runtime/java8/JFunction0$mcV$sp.apply",
		"dotty/runtime/LazyVals$.wait4Notification",
		"org/jruby/RubyArray.each",
	};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		cr_expect_eq(origin_of(names[i]), ORIGIN_JDK, "%s", names[i]);
	cr_expect_eq(origin_of("scalability/Bench.run"), ORIGIN_APPLICATION);
	cr_expect_eq(origin_of("shop/core$total.invokeStatic"), ORIGIN_APPLICATION);
	cr_expect_neq(origin_of("java_start"), ORIGIN_JDK);
}
