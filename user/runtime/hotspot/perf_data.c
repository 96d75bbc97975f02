#include "runtime/hotspot/perf_data.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/reader.h"
#include "base/text.h"
#include "proc/process.h"
#include "symbolizer/root.h"

#define MAX_FILE_BYTES (4 << 20)
#define MAGIC 0xcafec0c0
#define FIRST_ENTRY_FIELD 24
#define ENTRY_HEADER_BYTES 20

struct error *perf_data_read(pid_t pid, struct perf_data *ret)
{
	*ret = (struct perf_data){0};
	struct process_status process;
	CLEANUP(process_maps_clear) struct process_maps maps = {0};
	struct error *err = process_read(pid, &process) ?: process_read_maps(pid, &maps);
	if (err)
		return err;
	// A monitoring tool has the files of other JVMs mapped too.
	char pattern[64];
	snprintf(pattern, sizeof(pattern), "*/hsperfdata_*/%d", process.inner_pid);
	const struct process_mapping *mapping = process_maps_find(&maps, pattern);
	if (!mapping || mapping->deleted)
		return error_create("process %d shares no performance counters", pid);

	CLEANUP(close) int root_fd = -1, fd = -1;
	err = root_open(pid, &root_fd) ?: root_open_file(root_fd, mapping->path, &fd);
	return err ?: file_read_fd(fd, MAX_FILE_BYTES, &ret->bytes, &ret->size);
}

bool perf_data_read_memory(const struct hotspot *jvm, struct perf_data *ret)
{
	const struct vmstructs *tables = hotspot_tables(jvm);
	uint64_t start = hotspot_read(jvm, 0, vmstructs_field(tables, "PerfMemory::_start"));
	uint64_t top = hotspot_read(jvm, 0, vmstructs_field(tables, "PerfMemory::_top"));
	*ret = (struct perf_data){0};
	if (!start || top <= start || top - start > MAX_FILE_BYTES)
		return false;
	*ret = (struct perf_data){xmalloc(top - start), top - start, start};
	return memory_read(hotspot_memory(jvm), ret->bytes, ret->size, start);
}

// Returns a reader over the counter's value, which is empty if there is no such counter.
static struct reader find_value(const struct perf_data *data, const char *name, char type)
{
	struct reader file = reader_over(data->bytes, data->size);
	if (reader_be(&file, 4) != MAGIC)
		reader_fail(&file);
	reader_seek(&file, FIRST_ENTRY_FIELD);
	reader_seek(&file, reader_le(&file, 4));
	while (reader_left(&file)) {
		struct reader header = file;
		size_t length = reader_le(&header, 4), name_offset = reader_le(&header, 4);
		reader_bytes(&header, 4); // the length of a vector
		char entry_type = (char)reader_le(&header, 4);
		size_t value_offset = reader_le(&header, 4);
		if (length < ENTRY_HEADER_BYTES)
			break;
		struct reader entry = reader_slice(&file, length);
		reader_seek(&entry, name_offset);
		if (entry_type == type && text_equals(reader_string(&entry), name)) {
			reader_seek(&entry, value_offset);
			return entry;
		}
	}
	return reader_over(NULL, 0);
}

const char *perf_data_text(const struct perf_data *data, const char *name)
{
	struct reader value = find_value(data, name, PERF_DATA_TEXT);
	return reader_string(&value);
}

uint64_t perf_data_number(const struct perf_data *data, const char *name)
{
	struct reader value = find_value(data, name, PERF_DATA_NUMBER);
	return reader_le(&value, 8);
}

uint64_t perf_data_address(const struct perf_data *data, const char *name, char type)
{
	struct reader value = find_value(data, name, type);
	return reader_left(&value) ? data->address + ((const char *)value.at - data->bytes) : 0;
}
