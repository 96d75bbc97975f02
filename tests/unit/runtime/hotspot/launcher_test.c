#include "base/alloc.h"
#include "runtime/hotspot/launcher.h"
#include "support/check.h"

static char *give_file(void *text, const char *path)
{
	return strcmp(path, "args") == 0 ? xstrdup(text) : NULL;
}

static struct string_vec split(const char *line)
{
	struct string_vec arguments = {0};
	char *rest = format("%s", line);
	for (char *word; (word = strsep(&rest, " "));)
		VEC_PUSH(&arguments, word);
	return arguments;
}

static const char *main_of(const char *line, const char *file)
{
	CLEANUP(vec_free) struct string_vec arguments = split(line);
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

// `variables` are separated by '|'.
static const char *property_of(const char *line, const char *file, const char *variables)
{
	CLEANUP(vec_free) struct string_vec arguments = split(line);
	struct environment environment = {format("%s", variables), strlen(variables)};
	for (char *rest = environment.text; strsep(&rest, "|");)
		continue;
	CLEANUP(free)
	char *value = launcher_property(&arguments, &environment, "a.b", give_file, (void *)file);
	return format("%s", value ?: "none");
}

Test(launcher, the_last_setting_of_a_property_before_the_main_class_wins)
{
	cr_expect_str_eq(property_of("-Da.b=1 -Da.b=x=2 -Da.bc=3 Main -Da.b=4", "", ""), "x=2");
	cr_expect_str_eq(property_of("-jar a.jar -Da.b=1", "", ""), "none");
	cr_expect_str_eq(property_of("-Da.b=1 @args Main", "-Da.b=\"my shop\"", ""), "my shop");
	const char *tool = "JAVA_TOOL_OPTIONS=-Xss1m '-Da.b=to ol'";
	cr_expect_str_eq(property_of("Main", "", tool), "to ol");
	cr_expect_str_eq(property_of("Main", "", format("JDK_JAVA_OPTIONS=-Da.b=j|%s", tool)), "j");
	cr_expect_str_eq(property_of("-Da.b=1 Main", "", "JDK_JAVA_OPTIONS=-Da.b=j"), "1");
	cr_expect_str_eq(property_of("-Da.b=1 Main", "", "_JAVA_OPTIONS=-Da.b=last"), "last");
}
