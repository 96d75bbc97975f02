#include "push/backlog.h"

#include "base/clock.h"
#include "support/check.h"

static struct held_service *hold(struct backlog *backlog, const char *service, const char *text)
{
	struct body body = {.service = service};
	VEC_APPEND(&body.bytes, text, strlen(text));
	return backlog_add(backlog, &body);
}

Test(backlog, each_service_has_its_own_order_and_turn)
{
	struct backlog backlog = {0};
	backlog_postpone(&backlog, hold(&backlog, "cart", "1"), error_create("quota"),
			 60 * NS_PER_S);
	backlog_postpone(&backlog, hold(&backlog, "shop", "22"), error_create("burst"), 0);
	hold(&backlog, "shop", "333");
	cr_expect(backlog.count == 3 && backlog.bytes == 6);
	for (int first = '2'; first <= '3'; first++) {
		cr_expect_eq(backlog_next(&backlog)->bodies.items->bytes.items[0], first);
		backlog_remove_oldest(&backlog, backlog_next(&backlog));
	}
	cr_expect_null(backlog_find(&backlog, "shop"));
	cr_expect(backlog.bytes == 1 && backlog_next(&backlog) == backlog_find(&backlog, "cart"));
	backlog_clear(&backlog);
}

Test(backlog, a_service_is_singled_out_only_while_others_get_through)
{
	struct backlog backlog = {.taken = 7};
	struct held_service *cart = hold(&backlog, "cart", "1");
	for (int i = 0; i < 5; i++)
		backlog_postpone(&backlog, cart, error_create("quota"), 0);
	cr_expect_not(backlog_is_singled_out(&backlog, cart));
	backlog.taken++;
	cr_expect(backlog_is_singled_out(&backlog, cart));
	cart->failures = 4;
	cr_expect_not(backlog_is_singled_out(&backlog, cart));
	backlog_clear(&backlog);
}
