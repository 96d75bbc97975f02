#include "agent/read_only.h"

#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifdef __x86_64__
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

// From this number on come the calls of Linux 5.1 and later, such as io_uring_setup, openat2 and
// fchmodat2, and those of the x32 ABI. The C library does without them when they give ENOSYS.
#define FIRST_NEW_CALL 424
#define WRITING_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC)

// The last few calls would let another process do the writing.
static const unsigned refused_calls[] = {
#ifdef __x86_64__
	SYS_creat,
	SYS_unlink,
	SYS_rename,
	SYS_link,
	SYS_symlink,
	SYS_mkdir,
	SYS_rmdir,
	SYS_mknod,
	SYS_chmod,
	SYS_chown,
	SYS_lchown,
	SYS_utime,
	SYS_utimes,
	SYS_futimesat,
#endif
	SYS_truncate,
	SYS_unlinkat,
	SYS_renameat,
	SYS_renameat2,
	SYS_linkat,
	SYS_symlinkat,
	SYS_mkdirat,
	SYS_mknodat,
	SYS_fchmod,
	SYS_fchmodat,
	SYS_fchown,
	SYS_fchownat,
	SYS_utimensat,
	SYS_setxattr,
	SYS_lsetxattr,
	SYS_fsetxattr,
	SYS_removexattr,
	SYS_lremovexattr,
	SYS_fremovexattr,
	SYS_ioctl,
	SYS_open_by_handle_at,
	SYS_bind,
	SYS_mount,
	SYS_unshare,
	SYS_connect,
	SYS_process_vm_writev,
};

static const struct {
	unsigned call, flags_argument;
} opening_calls[] = {
#ifdef __x86_64__
	{SYS_open, 1},
#endif
	{SYS_openat, 2},
};

DEFINE_VEC(filter, struct sock_filter)

// This loads the low half of an argument, because both architectures are little-endian.
static void load(struct filter *filter, unsigned offset)
{
	VEC_PUSH(filter, {BPF_LD | BPF_W | BPF_ABS, .k = offset});
}

static void fail_if(struct filter *filter, unsigned comparison, unsigned operand, int errnum)
{
	VEC_PUSH(filter, {BPF_JMP | comparison | BPF_K, .jf = 1, .k = operand});
	VEC_PUSH(filter, {BPF_RET | BPF_K, .k = SECCOMP_RET_ERRNO | errnum});
}

static void allow(struct filter *filter)
{
	VEC_PUSH(filter, {BPF_RET | BPF_K, .k = SECCOMP_RET_ALLOW});
}

struct error *read_only_enforce(void)
{
	CLEANUP(vec_free) struct filter filter = {0};
	load(&filter, offsetof(struct seccomp_data, arch));
	VEC_PUSH(&filter, {BPF_JMP | BPF_JEQ | BPF_K, .jt = 1, .k = OWN_ARCHITECTURE});
	VEC_PUSH(&filter, {BPF_RET | BPF_K, .k = SECCOMP_RET_ERRNO | ENOSYS});
	load(&filter, offsetof(struct seccomp_data, nr));
	fail_if(&filter, BPF_JGE, FIRST_NEW_CALL, ENOSYS);
	for (size_t i = 0; i < ARRAY_SIZE(refused_calls); i++)
		fail_if(&filter, BPF_JEQ, refused_calls[i], EACCES);
	for (size_t i = 0; i < ARRAY_SIZE(opening_calls); i++) {
		// Any other call skips the four instructions that follow.
		VEC_PUSH(&filter, {BPF_JMP | BPF_JEQ | BPF_K, .jf = 4, .k = opening_calls[i].call});
		load(&filter, offsetof(struct seccomp_data, args) +
				      opening_calls[i].flags_argument * sizeof(uint64_t));
		fail_if(&filter, BPF_JSET, WRITING_FLAGS, EACCES);
		allow(&filter);
	}
	allow(&filter);
	struct sock_fprog program = {filter.count, filter.items};
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
		return error_hint(error_errno(errno, "cannot confine the web UI with seccomp"),
				  "--listen none runs the agent without it");
	return NULL;
}
