#include "runtime/remedy.h"

#include "base/text.h"
#include "profile/model/profile.h"
#include "symbolizer/elf/image.h"

static const struct remedy compilers[] = {
	{"Node.js",
	 "start it with `--perf-basic-prof --interpreted-frames-native-stack`, so that it writes a "
	 "perf map",
	 {"node", "nodejs", "libnode.so*"},
	 {MARKER_UNKNOWN}},
	// Its perf map leaves out the code that was compiled ahead of time, which runs in DLLs.
	{".NET",
	 "start it with DOTNET_PerfMapEnabled=1, so that it writes a perf map, and with "
	 "DOTNET_ReadyToRun=0, so that the map covers its libraries too",
	 {"libcoreclr.so", "memfd:doublemapper"},
	 {MARKER_UNKNOWN, "[*.dll]"}},
	{"OpenJ9",
	 "start it with `-Xjit:perfTool`, so that it writes a perf map",
	 {"libj9jit*.so", "libj9vm*.so"},
	 {MARKER_UNKNOWN}},
};

static const struct remedy native_image = {
	"a GraalVM native image",
	"build it with `-H:-DeleteLocalSymbols -H:+PreserveFramePointer` and do not strip it, so "
	"that it keeps its symbols",
};

const struct remedy *remedy_for_generated_code(const char *file_name)
{
	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++)
		if (text_matches_any(file_name, compilers[i].files))
			return &compilers[i];
	return NULL;
}

const struct remedy *remedy_for_file(const struct elf_file *file)
{
	return elf_image_of(file)->sections[SECTION_SVM_HEAP].size ? &native_image : NULL;
}
