#include "capture/limit/governor.h"

#include <math.h>

// A change aims at this fraction of the limit, so that a negative credit recovers and noise does
// not undo the change.
#define AIM 0.8

struct governor governor_make(double allowed_cpus, uint64_t saving_ns, unsigned max_slowdown)
{
	double credit_ns = allowed_cpus * (double)saving_ns;
	return (struct governor){allowed_cpus, credit_ns, credit_ns, max_slowdown};
}

void governor_update(struct governor *governor, struct spending spending)
{
	double left_cpus = governor->allowed_cpus - spending.hooks_cpus - spending.other_cpus;
	double credit_ns = governor->credit_ns + left_cpus * (double)spending.period_ns;
	// One huge burst must not keep the rates down for long after it.
	governor->credit_ns =
		fmax(fmin(credit_ns, governor->max_credit_ns), -governor->max_credit_ns);
	double room_cpus = AIM * governor->allowed_cpus - spending.hooks_cpus;
	bool is_over = credit_ns < 0 && left_cpus < 0;
	governor->is_powerless = is_over && (spending.hooks_cpus >= governor->allowed_cpus ||
					     governor->slowdown == governor->max_slowdown);
	if (governor->is_powerless)
		return;
	if (is_over) {
		double steps = room_cpus > 0 ? ceil(log2(spending.other_cpus / room_cpus)) : 1;
		governor->slowdown =
			(unsigned)fmin(governor->slowdown + steps, governor->max_slowdown);
	} else if (governor->slowdown && credit_ns >= 0 && 2 * spending.other_cpus <= room_cpus) {
		governor->slowdown--;
	}
}
