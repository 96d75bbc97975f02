// Spends 50% of its CPU time in price, 30% in render and 20% in audit.
//
// Usage: burn [SECONDS]. Prints "ready" first.

#include "example.h"

FRAME static void price(unsigned unit)
{
	spin(5 * unit);
	NO_TAIL_CALL;
}

FRAME static void render(unsigned unit)
{
	spin(3 * unit);
	NO_TAIL_CALL;
}

FRAME static void audit(unsigned unit)
{
	spin(2 * unit);
	NO_TAIL_CALL;
}

int main(int argc, char **argv)
{
	double end = now() + (argc > 1 ? strtod(argv[1], NULL) : 60);
	announce("ready");
	// Rounds of changing length cannot fall into step with a sampling timer.
	for (unsigned round = 0; now() < end; round++) {
		unsigned unit = 5000 + round % 97 * 100;
		price(unit);
		render(unit);
		audit(unit);
	}
	return 0;
}
