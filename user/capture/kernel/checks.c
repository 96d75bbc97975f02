#include "capture/kernel/checks.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "runtime/messages.h"

#define WITHOUT_BPF \
	HINT_WITHOUT_ROOT "; or record with perf, " \
			  "then use `smolder perfmap` and `smolder convert`"

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

struct error *kernel_check_privileges(void)
{
	if (has_capability(CAP_SYS_ADMIN) ||
	    (has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return NULL;
	return error_hint(error_create("recording needs root privileges, to load BPF programs"),
			  "run it with sudo. Without privileges, " WITHOUT_BPF);
}

// Looking for a type's name is much faster than parsing the kernel's types.
bool kernel_has_type(const char *name)
{
	CLEANUP(close) int fd = open("/sys/kernel/btf/vmlinux", O_RDONLY | O_CLOEXEC);
	char part[16384];
	ssize_t size, length = (ssize_t)strlen(name) + 1;
	for (off_t at = 0; (size = pread(fd, part, sizeof(part), at)) > length; at += size - length)
		if (memmem(part, size, name, length))
			return true;
	return false;
}

struct error *kernel_check_btf(void)
{
	if (access("/sys/kernel/btf/vmlinux", R_OK) == 0)
		return NULL;
	return error_hint(
		error_create("this kernel has no BTF: /sys/kernel/btf/vmlinux is missing"),
		"mount /sys, or boot a kernel built with CONFIG_DEBUG_INFO_BTF. Until "
		"then, " WITHOUT_BPF);
}

struct version {
	unsigned major, minor, patch;
};

static bool parse_version(const char *text, struct version *ret)
{
	struct version parsed = {0};
	if (!text || sscanf(text, "%u.%u.%u", &parsed.major, &parsed.minor, &parsed.patch) < 2)
		return false;
	*ret = parsed;
	return true;
}

// These kernels can deadlock when BPF reads user memory in a perf interrupt (fixed by
// d319f344561d).
static bool can_freeze(struct version version)
{
	if (version.major == 5)
		return version.minor == 19;
	if (version.major != 6)
		return false;
	return version.minor == 0 || (version.minor == 1 && version.patch < 36) ||
	       version.minor == 2 || (version.minor == 3 && version.patch < 10);
}

struct error *kernel_check_version(const char *release, const char *version, const char *signature)
{
	// Debian and Ubuntu keep the patch level in the release at 0, and give the real one
	// elsewhere.
	const char *debian = strstr(version, "Debian ");
	struct version real = {0};
	if (!parse_version(debian ? debian + strlen("Debian ") : NULL, &real) &&
	    !parse_version(signature ? strrchr(signature, ' ') : NULL, &real))
		parse_version(release, &real);
	if (!can_freeze(real))
		return NULL;
	return error_hint(error_create("Linux %u.%u.%u can freeze when BPF reads user memory in a "
				       "perf interrupt",
				       real.major, real.minor, real.patch),
			  "update to 6.1.36, 6.3.10, or 6.4 and later. If your kernel has the fix "
			  "(commit d319f344561d), pass --allow-unsafe-kernel");
}

struct error *kernel_check_safety(void)
{
	struct utsname system = {0};
	uname(&system);
	CLEANUP(free) char *signature = file_try_read("/proc/version_signature");
	return kernel_check_version(system.release, system.version, signature);
}

// Linux 5.19 made find_vmap_area global so that the check of user copies could call it.
struct error *kernel_check_backports_in(const char *release, const char *symbols)
{
	struct version version = {0};
	parse_version(release, &version);
	bool is_earlier = version.major < 5 || (version.major == 5 && version.minor < 19);
	if (!is_earlier || !strstr(symbols, " T find_vmap_area\n"))
		return NULL;
	return error_hint(
		error_create("this kernel has Linux 5.19's check of user copies, which can "
			     "freeze it unless it also has commit d319f344561d"),
		"ask your vendor whether this kernel has that fix");
}

struct error *kernel_check_backports(void)
{
	struct utsname system = {0};
	uname(&system);
	CLEANUP(free) char *symbols = NULL;
	if (error_discard(file_read("/proc/kallsyms", 256 << 20, &symbols, NULL)))
		return NULL;
	return kernel_check_backports_in(system.release, symbols);
}
