#include "http/credentials.h"

#include "support/child.h"

Test(credentials, files_are_read_as_any_editor_saves_them)
{
	struct credentials files = {temp_file("\xef\xbb\xbf sesame \r\n\r\n"),
				    temp_file("\xef\xbb\xbfX-A: 1\r# none\r\nX-B: 2")};
	CLEANUP(free) char *lines = NULL;
	assert_ok(credentials_read(&files, &lines));
	cr_expect_str_eq(lines, "Authorization: Bearer sesame\nX-A: 1\nX-B: 2\n");
}

Test(credentials, a_token_is_never_cut_short)
{
	char *token = NULL;
	run_ok("echo sesame | iconv -t UTF-16 >wide");
	expect_error(credentials_read_token(temp_path("wide"), &token), "is not UTF-8 text");
	expect_error(credentials_read_token(temp_file("open\nsesame\n"), &token), "one token");
}
