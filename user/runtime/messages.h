// Holds the parts of the capture's errors and markers that speak of a particular runtime. The
// capture includes them from here, so that adding a runtime changes nothing under capture/. They
// are constants, so any thread may use them.
#pragma once

#include "profile/model/profile.h"

#define MARKER_BAD_RUNTIME_FRAME MARKER_BROKEN_PREFIX "Java frame]"
#define MARKER_BAD_SIDE_FRAME MARKER_BROKEN_PREFIX "Python frame]"
#define MARKER_NATIVE_GAP MARKER_GAP_PREFIX "no unwind info]"

#define HINT_LIST_PROCESSES "`smolder ps` lists the JVMs that are running"
#define HINT_METHOD_IS_NO_EVENT "a Java method cannot be an event, as that would change its code"
#define HINT_COLLECT_BEFORE_END \
	"to avoid that, run `jcmd PID GC.run` just before the recording ends"
#define EXAMPLE_USDT_PROBE "usdt:hotspot:gc__begin"

// These three name the way to record where BPF is not allowed.
#define HINT_WITHOUT_BPF "`-e itimer` profiles a JVM without BPF"
#define HINT_WITHOUT_BPF_BRIEFLY "use `-e itimer` on a JVM"
#define HINT_WITHOUT_ROOT "`smolder -e itimer PID` profiles a JVM without BPF, as its own user"
