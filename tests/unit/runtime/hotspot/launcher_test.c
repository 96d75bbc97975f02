#include "base/alloc.h"
#include "runtime/hotspot/launcher.h"
#include "support/check.h"

static char *give_file(void *text, const char *path)
{
	return strcmp(path, "args") == 0 ? xstrdup(text) : NULL;
}

static const char *main_of(const char *line, const char *file)
{
	CLEANUP(vec_free) struct string_vec arguments = {0};
	char *rest = format("%s", line);
	for (char *word; (word = strsep(&rest, " "));)
		VEC_PUSH(&arguments, word);
	CLEANUP(free) char *name = launcher_main_name(&arguments, give_file, (void *)file);
	return format("%s", name ?: "none");
}

Test(launcher, finds_the_class_jar_module_or_source)
{
	cr_expect_str_eq(main_of("-Xmx1g -cp lib/a.jar shop.Main -jar x", ""), "shop.Main");
	cr_expect_str_eq(main_of("--add-opens a/b=c -jar /srv/shop.jar 80", ""), "shop.jar");
	cr_expect_str_eq(main_of("-p mods -m shop/shop.Main", ""), "shop.Main");
	cr_expect_str_eq(main_of("--module-path=mods --module=shop", ""), "shop");
	cr_expect_str_eq(main_of("--source 17 src/Tool.java", ""), "Tool.java");
	cr_expect_str_eq(main_of("-version", ""), "none");
}

Test(launcher, expands_argument_files)
{
	cr_expect_str_eq(main_of("@args", "# Not this\n-cp \"a b:\\\n  c\"\n'shop.Main' x"),
			 "shop.Main");
	cr_expect_str_eq(main_of("-cp @args shop.Main", "a.jar:b.jar"), "shop.Main");
	cr_expect_str_eq(main_of("@args", "-jar \"my shop.jar"), "my shop.jar");
	cr_expect_str_eq(main_of("-cp @deleted shop.Main", ""), "shop.Main");
}
