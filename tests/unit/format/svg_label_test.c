#include "format/svg_label.h"

#include "support/check.h"

Test(svg_label, a_python_frame_in_a_narrow_box_keeps_its_function)
{
	const char *const cases[][2] = {{"shopping.py:total", "total"},
					{"shopping.py:Cart.total:42", "total:42"}};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(free)
		char *label = label_fit(cases[i][0], FRAME_PYTHON, label_width(cases[i][1]) + 1);
		cr_expect_str_eq(label, cases[i][1]);
	}
}
