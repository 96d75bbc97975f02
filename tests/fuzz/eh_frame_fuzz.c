// The input is the .eh_frame of an otherwise sound file, so that every mutation reaches its parser.
#include "symbolizer/elf/eh_frame.h"

#include <elf.h>
#include <stddef.h>
#include <sys/mman.h>

struct wrapper {
	Elf64_Ehdr header;
	Elf64_Phdr code;
	Elf64_Shdr sections[3];
	char names[16];
};

static int wrap(int machine, const uint8_t *data, size_t size)
{
	struct wrapper wrapper = {
		.header = {.e_ident = ELFMAG "\2\1\1",
			   .e_type = ET_DYN,
			   .e_machine = machine,
			   .e_version = EV_CURRENT,
			   .e_phoff = offsetof(struct wrapper, code),
			   .e_shoff = offsetof(struct wrapper, sections),
			   .e_phentsize = sizeof(Elf64_Phdr),
			   .e_phnum = 1,
			   .e_shentsize = sizeof(Elf64_Shdr),
			   .e_shnum = 3,
			   .e_shstrndx = 1},
		.code = {.p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = 1 << 20},
		.sections[1] = {.sh_type = SHT_STRTAB,
				.sh_offset = offsetof(struct wrapper, names),
				.sh_size = sizeof(wrapper.names)},
		.sections[2] = {.sh_name = 1,
				.sh_type = SHT_PROGBITS,
				.sh_addr = 1 << 16,
				.sh_offset = sizeof(wrapper),
				.sh_size = size},
		.names = "\0.eh_frame",
	};
	int fd = memfd_create("input", 0);
	if (write(fd, &wrapper, sizeof(wrapper)) < 0 || write(fd, data, size) < 0 ||
	    ftruncate(fd, 1 << 20) != 0)
		abort();
	return fd;
}

static void check_row(void *context, const struct eh_row *row)
{
	struct eh_row *last = context;
	if (last->address != UINT64_MAX && row->address <= last->address)
		abort();
	*last = *row;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(elf_destroy) struct elf_file *file = NULL;
	if (elf_open(wrap(size % 2 ? EM_AARCH64 : EM_X86_64, data, size), -1, "/input", &file))
		abort();
	struct eh_row last = {.address = UINT64_MAX};
	if (!error_discard(eh_frame_read(file, check_row, &last)) && last.base != EH_NONE)
		abort();
	return 0;
}
