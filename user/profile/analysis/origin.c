#include "profile/analysis/origin.h"

#include "base/text.h"
#include "profile/model/spelling.h"
#include "profile/model/state.h"

static const char *const system_libraries[] = {
	"libc.so*",   "libc-*",	   "libc.musl*", "libpthread*", "libm.so*",  "ld-*",
	"libstdc++*", "libgcc_s*", "*vdso*",	 "libjvm.so",	"libjli.so", "libjava.so",
	"libnio.so",  "libnet.so", "libzip.so",	 NULL,
};

static const char *const jdk_packages[] = {
	"java/", "javax/", "jakarta/", "jdk/", "sun/", "com/sun/", NULL,
};

// The runtimes of other JVM languages.
static const char *const language_packages[] = {
	"groovy/",
	"org/codehaus/groovy/",
	"org/apache/groovy/",
	"groovyjarjar", // the libraries that Groovy bundles
	"java_",	// Groovy's call sites on the JDK's classes, such as java_util_List$add
	"clojure/",
	"kotlin/",
	"kotlinx/",
	"_COROUTINE/",
	"scala/",
	"dotty/runtime/",
	"org/jruby/",
	"org/python/",
	NULL,
};

static const char *const library_packages[] = {
	// Servers and frameworks
	"org/apache/catalina/",
	"org/apache/coyote/",
	"org/apache/tomcat/",
	"org/eclipse/jetty/",
	"io/undertow/",
	"org/xnio/",
	"org/jboss/",
	"io/netty/",
	"io/vertx/",
	"io/quarkus/",
	"io/micronaut/",
	"org/springframework/",
	"org/glassfish/",
	"reactor/",
	"io/reactivex/",
	"akka/",
	"org/apache/pekko/",
	// Databases and their pools
	"com/zaxxer/",
	"io/agroal/",
	"com/mchange/",
	"com/alibaba/druid/",
	"org/hibernate/",
	"org/jooq/",
	"org/apache/ibatis/",
	"org/postgresql/",
	"com/mysql/",
	"org/mariadb/",
	"oracle/",
	"com/microsoft/sqlserver/",
	"org/h2/",
	"org/sqlite/",
	"com/mongodb/",
	"redis/clients/",
	"io/lettuce/",
	"com/datastax/",
	// Clients
	"org/apache/http/",
	"org/apache/hc/",
	"okhttp3/",
	"okio/",
	"feign/",
	"io/grpc/",
	"org/apache/kafka/clients/",
	"org/apache/kafka/common/",
	"com/rabbitmq/",
	"com/amazonaws/",
	"software/amazon/",
	// Logging and the rest
	"org/slf4j/",
	"ch/qos/logback/",
	"org/apache/logging/",
	"org/apache/log4j/",
	"org/apache/juli/",
	"org/apache/commons/",
	"com/google/common/",
	"com/google/gson/",
	"com/google/protobuf/",
	"com/fasterxml/",
	"com/github/benmanes/",
	"io/micrometer/",
	"io/opentelemetry/",
	NULL,
};

static bool is_in_package(const char *name, const char *package)
{
	for (; *package; name++, package++)
		if (*name != *package && (*name != '.' || *package != '/'))
			return false;
	return true;
}

static bool is_in_any(const char *name, const char *const *packages)
{
	while (*packages && !is_in_package(name, *packages))
		packages++;
	return *packages;
}

static enum origin origin_of_python_file(const char *file)
{
	static const char *const installed[] = {"*/site-packages/*", "*/dist-packages/*", NULL};
	static const char *const standard[] = {"*/lib/python3.*", "*/lib64/python3.*", "<frozen *",
					       NULL};
	if (text_matches_any(file, installed))
		return ORIGIN_LIBRARY;
	return text_matches_any(file, standard) ? ORIGIN_JDK : ORIGIN_APPLICATION;
}

// The C functions through which CPython makes a call say nothing about what is called.
static bool is_python_glue(const struct frame_text *text)
{
	static const char *const glue[] = {"Py*",	    "cfunction_*",    "*vectorcall*",
					   "method_*",	    "slot_*",	      "type_call*",
					   "do_call_core*", "call_function*", NULL};
	return text_matches(text->library, "*python*") && text_matches_any(text->name, glue);
}

enum origin origin_of_frame(const struct profile *profile, uint32_t frame)
{
	struct frame_text text = profile_frame_text(profile, frame);
	if (text.kind == FRAME_MARKER || text.kind == FRAME_CLASS)
		return ORIGIN_NONE;
	if (text.kind == FRAME_KERNEL)
		return ORIGIN_KERNEL;
	if (text.kind == FRAME_PYTHON)
		return origin_of_python_file(text.file);
	// Only a method has a dot: java_start is a function of HotSpot.
	if (is_in_any(text.name, jdk_packages) ||
	    (is_in_any(text.name, language_packages) && strchr(text.name, '.')))
		return ORIGIN_JDK;
	if (is_in_any(text.name, library_packages))
		return ORIGIN_LIBRARY;
	if (frame_kind_is_java(text.kind))
		return ORIGIN_APPLICATION;
	// Where the library is not known, C reserves a leading underscore for the system.
	bool system = text.kind == FRAME_STUB || strchr("_[", *text.name) ||
		      is_python_glue(&text) ||
		      text_matches_any(text_basename(text.library), system_libraries);
	return system ? ORIGIN_SYSTEM : ORIGIN_APPLICATION;
}

unsigned origin_rank(enum origin origin, enum frame_kind kind)
{
	return origin + (frame_kind_is_java(kind) || kind == FRAME_PYTHON ? ORIGIN_APPLICATION : 0);
}

const char *origin_first_application_frame(const struct profile *profile, uint32_t stack)
{
	struct stack own = state_own_frames(profile, stack);
	for (size_t i = 0; i < own.depth; i++)
		if (frame_kind_is_java(profile_frame(profile, own.frames[i])->kind) &&
		    origin_of_frame(profile, own.frames[i]) == ORIGIN_APPLICATION)
			return spelling_without_package(profile_frame_name(profile, own.frames[i]));
	return NULL;
}
