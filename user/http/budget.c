#include "http/budget.h"

bool reservation_resize(struct reservation *reservation, size_t bytes)
{
	struct budget *budget = reservation->budget;
	size_t most = bytes > budget->limit / 16 ? budget_largest(budget) : budget->limit;
	size_t used = budget->used, wanted;
	do {
		wanted = used - reservation->bytes + bytes;
		if (bytes > reservation->bytes && wanted > most)
			return false;
	} while (!atomic_compare_exchange_weak(&budget->used, &used, wanted));
	reservation->bytes = bytes;
	return true;
}

void reservation_release(struct reservation *reservation)
{
	if (reservation->bytes)
		reservation->budget->used -= reservation->bytes;
	reservation->bytes = 0;
}
