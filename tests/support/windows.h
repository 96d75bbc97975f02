// Makes up windows, and works out without a store what a store should answer about them.
#pragma once

#include "base/clock.h"
#include "profile/model/window.h"
#include "store/store.h"
#include "support/check.h"

#define WINDOW_NS (10 * NS_PER_S)

// The window has the events cpu and wall, losses, every kind of frame, and the labels service
// (cart, shop or AWKWARD_NAME), host, pid and at times idle. The caller owns it.
#define AWKWARD_NAME "a'b\"c\\d; </script>\t\xc3\xa9"
struct profile *window_random(uint64_t *seed, uint64_t start_ns);
// Writes `count` such windows end to end, as the store's own, and adds them to `all`, whose
// resolution is a second.
void windows_write_random(struct store *store, uint64_t *seed, uint64_t start_ns, size_t count,
			  struct profile *all);
void windows_remember(struct profile *all, const struct profile *window);

// The sums that the query selects from the profile, as sorted lines that give every field.
char *windows_describe(const struct profile *profile, const struct store_query *query);
// The store must answer the query as `all` does.
void expect_answer(struct store *store, const struct profile *all, const struct store_query *query);

// Returns a window like that of window_random, with one more sample that has neither stack nor
// labels, and at times a warning.
struct window random_window(uint64_t *seed, struct window_id id, uint64_t start_ns);
// All that a profile says, as text that does not depend on the order of anything in it.
const char *describe_profile(const struct profile *profile);
