#include "support/formats.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/gzip.h"
#include "format/format.h"

// Reachable from here, so that LeakSanitizer reports only what the product loses.
static VEC(void *) kept;

struct blob blob_keep(struct blob blob)
{
	VEC_PUSH(&kept, blob.data);
	return blob;
}

FILE *blob_open(struct blob *blob)
{
	FILE *out = open_memstream(&blob->data, &blob->size);
	cr_assert_not_null(out);
	return out;
}

static struct profile *create_profile(void)
{
	struct profile *profile = profile_create(RESOLUTION_EXACT);
	VEC_PUSH(&kept, profile);
	return profile;
}

struct blob blob_load(const char *path)
{
	struct blob blob;
	assert_ok(file_read(format(SOURCE_DIR "/tests/%s", path), SIZE_MAX / 2, &blob.data,
			    &blob.size));
	return blob_keep(blob);
}

struct blob blob_of(const char *text)
{
	return blob_keep((struct blob){xstrdup(text), strlen(text)});
}

struct blob blob_gzip(struct blob blob)
{
	struct byte_vec packed = {0};
	gzip_compress(blob.data, blob.size, &packed);
	VEC_PUSH(&packed, 0);
	return blob_keep((struct blob){(char *)packed.items, packed.count - 1});
}

struct blob blob_replace(struct blob text, const char *from, const char *to)
{
	struct blob result;
	FILE *out = blob_open(&result);
	const char *at = text.data;
	for (const char *found; (found = strstr(at, from)); at = found + strlen(from))
		fprintf(out, "%.*s%s", (int)(found - at), at, to);
	fputs(at, out);
	fclose(out);
	return blob_keep(result);
}

struct blob blob_join(struct blob first, struct blob second)
{
	char *data = xcalloc(first.size + second.size + 1, 1);
	memcpy(mempcpy(data, first.data, first.size), second.data, second.size);
	return blob_keep((struct blob){data, first.size + second.size});
}

struct error *blob_try_import(struct blob blob, struct profile **ret)
{
	*ret = create_profile();
	return import_memory("input", blob.data, blob.size, NULL, *ret);
}

struct profile *blob_import(struct blob blob)
{
	struct profile *profile;
	assert_ok(blob_try_import(blob, &profile));
	return profile;
}

struct blob blob_export(const struct profile *profile, const char *format, const struct view *view)
{
	static const struct view plain;
	const struct format *writer;
	assert_ok(format_by_name(format, &writer));
	struct blob blob;
	FILE *out = blob_open(&blob);
	assert_ok(format_write(writer, profile, view ? view : &plain, out));
	fclose(out);
	return blob_keep(blob);
}

char *collapsed_of(const struct profile *profile)
{
	return blob_export(profile, "collapsed", NULL).data;
}

char *collapsed_of_event(struct blob blob, const char *event, const struct view *view)
{
	struct profile *profile = blob_import(blob);
	assert_ok(import_select_events(profile, event));
	return blob_export(profile, "collapsed", view).data;
}

char *warnings_of(const struct profile *profile)
{
	char *text = format("%s", "");
	VEC_FOREACH(warning, &profile->warnings)
		text = format("%s%s\n", text, *warning);
	return text;
}

uint64_t count_samples(const struct profile *profile)
{
	uint64_t count = 0;
	VEC_FOREACH(sample, &profile->samples)
		count += sample->count;
	return count;
}

#define PICK(seed, array) (&(array)[random_below(seed, ARRAY_SIZE(array))])

static uint32_t random_stack(struct profile *profile, uint64_t *seed, bool has_class)
{
	static const struct frame_text code[] = {
		{"java/lang/Thread.run", "()V", "Thread.java", .kind = FRAME_INTERPRETED},
		{"shop/Cart.<init>", "(I[Ljava/lang/String;)V", .kind = FRAME_C1},
		{"shop/Cart.total", "()J", "Cart.java", .kind = FRAME_C2},
		{"shop/Cart$$Lambda.run", .kind = FRAME_INLINED},
		{"shop/Größe.𝛑", .kind = FRAME_C2},
		{"itable stub", .kind = FRAME_STUB},
		{"Map<int, long>::find", "(int) const", .library = "libjvm.so", .kind = FRAME_CPP},
		{"read", .library = "libc.so.6"},
		{"</script> \"&\\ \x1b[2J;", .library = "libodd.so"},
		{"vfs_read", .kind = FRAME_KERNEL},
	};
	static const char *const classes[] = {"byte[]", "java.lang.String", "shop.Item[][]"};
	uint32_t frames[16];
	size_t depth = 0;
	if (!random_below(seed, 10))
		frames[depth++] = profile_add_marker(profile, MARKER_TRUNCATED);
	for (size_t left = 1 + random_below(seed, 12); left; left--) {
		struct frame_text frame = *PICK(seed, code);
		frame.line = frame_kind_is_java(frame.kind) ? random_below(seed, 3) * 100 : 0;
		frames[depth++] = profile_add_frame_text(profile, &frame);
	}
	if (has_class)
		frames[depth++] = profile_add_frame_text(
			profile, &(struct frame_text){*PICK(seed, classes), .kind = FRAME_CLASS});
	return profile_add_stack(profile, frames, depth);
}

static uint32_t random_labels(struct profile *profile, uint64_t *seed, const struct event *event)
{
	static const char *const threads[][2] = {{"main", "41"},
						 {"pool-1-thread-2", "42"},
						 {"say \"hi\" <b>", "43"},
						 {"renamed", "42"}};
	static const char *const states[] = {"monitor", "park"};
	const char *const *thread = *PICK(seed, threads);
	uint32_t labels = profile_set_label(profile, 0, LABEL_THREAD, thread[0]);
	labels = profile_set_label(profile, labels, LABEL_TID, thread[1]);
	labels = profile_set_label(profile, labels, LABEL_PID, "40");
	if (!event->weighted || event->unit != UNIT_NANOSECONDS)
		return labels;
	if (!random_below(seed, 5))
		labels = profile_set_label(profile, labels, LABEL_IDLE, "true");
	return profile_set_label(profile, labels, LABEL_STATE, *PICK(seed, states));
}

struct profile *random_rich_profile(uint64_t seed)
{
	static const struct event events[] = {
		{"cpu", UNIT_NANOSECONDS, 10 * NS_PER_MS},
		{"wall", UNIT_NANOSECONDS, 50 * NS_PER_MS, true},
		{"offcpu", UNIT_NANOSECONDS, 10 * NS_PER_MS, true},
		{"cache-misses", UNIT_EVENTS, 1000},
		{"alloc", UNIT_BYTES, 512 << 10, true},
		{"lock", UNIT_NANOSECONDS, 0, true},
	};
	struct profile *profile = create_profile();
	profile->start_ns = 1772791200 * NS_PER_S + random_below(&seed, NS_PER_S);
	profile->end_ns = profile->start_ns + 30 * NS_PER_S;
	profile_set_property(profile, PROPERTY_PROCESS, "Shop");
	profile_add_loss(profile, "the ring buffer was full", 1 + random_below(&seed, 9));
	profile_warn(profile, "kernel addresses are hidden");
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		profile_add_event(profile, &events[i]);
	for (size_t i = 0, total = 12 + random_below(&seed, 200); i < total; i++) {
		struct sample sample = {.event = i % ARRAY_SIZE(events)};
		const struct event *event = &events[sample.event];
		sample.time_ns = profile->start_ns + random_below(&seed, 29 * NS_PER_S);
		sample.count = 1 + random_below(&seed, 3);
		sample.weight = event->weighted ? 1 + random_below(&seed, NS_PER_S)
						: sample.count * event->period;
		sample.stack = random_stack(profile, &seed, sample.event >= 4);
		sample.labels = random_labels(profile, &seed, event);
		profile_add_sample(profile, sample);
	}
	return profile;
}
