#include "symbolizer/elf/usdt.h"

#include "base/text.h"
#include "symbolizer/elf/image.h"

#define NT_STAPSDT 3

void *usdt_load_notes(const struct elf_file *file, size_t *size)
{
	const struct elf_image *image = elf_image_of(file);
	void *notes = image_load(image, &image->sections[SECTION_USDT]);
	*size = notes ? image->sections[SECTION_USDT].size : 0;
	return notes;
}

bool usdt_next(struct reader *notes, struct usdt_probe *ret)
{
	while (reader_left(notes)) {
		uint64_t owner_size = reader_le(notes, 4), body_size = reader_le(notes, 4);
		uint32_t type = reader_le(notes, 4);
		struct reader owner = reader_slice(notes, (owner_size + 3) & ~3ULL);
		struct reader body = reader_slice(notes, (body_size + 3) & ~3ULL);
		ret->address = reader_le(&body, 8);
		reader_bytes(&body, 8); // a base that only prelink moved
		ret->semaphore = reader_le(&body, 8);
		ret->provider = reader_string(&body);
		ret->name = reader_string(&body);
		if (type == NT_STAPSDT && !body.failed &&
		    text_equals(reader_string(&owner), "stapsdt"))
			return true;
	}
	return false;
}
