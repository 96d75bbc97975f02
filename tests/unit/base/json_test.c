#include "base/json.h"
#include "support/check.h"

#include <math.h>

static void expect_text(struct json_object *value, enum json_style style, const char *expected)
{
	CLEANUP(free) char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	json_write(out, value, style);
	fclose(out);
	cr_expect_str_eq(text, expected);
}

Test(json, every_kind_of_value_is_written_in_both_styles)
{
	CLEANUP(json_object_put) struct json_object *root = json_object_new_object();
	json_add_string(root, "a", "x\\\", y: z\\");
	struct json_object *list = json_add_array(root, "b");
	json_add_string(list, NULL, NULL);
	json_add_bool(list, NULL, true);
	json_add_double(list, NULL, "%.3f", 1.5);
	json_add_double(list, NULL, "%g", NAN);
	json_add_u64(json_add_object(list, NULL), "c", 7);
	json_add_u64_array(root, "d", (uint64_t[]){UINT64_MAX, 0}, 2);
	json_add_u64_array(root, "e", NULL, 0);
	expect_text(root, JSON_COMPACT,
		    "{\"a\":\"x\\\\\\\", y: z\\\\\",\"b\":[null,true,1.500,null,{\"c\":7}],"
		    "\"d\":[18446744073709551615,0],\"e\":[]}");
	expect_text(root, JSON_LINE,
		    "{\"a\": \"x\\\\\\\", y: z\\\\\", \"b\": [null, true, 1.500, null, "
		    "{\"c\": 7}], \"d\": [18446744073709551615, 0], \"e\": []}\n");
}

Test(json, keys_and_values_cannot_end_a_script_or_cdata)
{
	CLEANUP(json_object_put) struct json_object *root = json_object_new_object();
	json_add_string(root, "</script>\xff", "]]>&\x1b\x7f\xc2\x85\xc3\xa9\xef\xbf\xbf\xc3");
	expect_text(root, JSON_COMPACT,
		    "{\"\\u003c/script\\u003e\uFFFD\":"
		    "\"]]\\u003e\\u0026\\u001b\\u007f\\u0085\u00e9\uFFFD\uFFFD\uFFFD\uFFFD\"}");
}

Test(json, a_document_written_piece_by_piece_is_as_safe_as_a_whole_one)
{
	CLEANUP(free) char *text = NULL;
	CLEANUP(json_writer_clear)
	struct json_writer json = {open_memstream(&text, &(size_t){0})};
	json_begin_object(&json, NULL);
	json_put_string(&json, "</script>", "a longer text, with \" and \x1b and \xff");
	json_begin_array(&json, "");
	json_begin_array(&json, NULL);
	json_end_array(&json);
	json_break_line(&json);
	json_put_u64(&json, NULL, UINT64_MAX);
	json_put_string(&json, NULL, "");
	json_put(&json, NULL, json_new_double("%.1f", 2));
	json_end_array(&json);
	json_put(&json, "none", NULL);
	json_end_object(&json);
	fclose(json.out);
	cr_expect_str_eq(text, "{\"\\u003c/script\\u003e\":"
			       "\"a longer text, with \\\" and \\u001b and \uFFFD\","
			       "\"\":[[],\n18446744073709551615,\"\",2.0],\"none\":null}");
}
