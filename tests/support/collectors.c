#include "support/collectors.h"

static const struct collector collectors[] = {
	{"-XX:+UseSerialGC", 8, 25},
	{"-XX:+UseParallelGC", 8, 25},
	{"-XX:+UseG1GC", 8, 25},
	{"-XX:+UseG1GC -XX:ObjectAlignmentInBytes=32", 8, 25},
	{"-XX:+UseG1GC -XX:+UseCompactObjectHeaders", 25, 25},
	{"-XX:+UseShenandoahGC", 17, 25},
	{"-XX:+UseShenandoahGC -XX:+UseCompactObjectHeaders", 25, 25},
	{"-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational", 25, 25},
	{"-XX:+UseZGC -XX:-ZProactive -XX:LockingMode=2", 11, 25, true},
	{"-XX:+UseZGC -XX:-ZProactive -XX:+ZGenerational", 21, 21, true},
};

const struct collector *collector_next(const struct jdk *jdk, const struct collector *previous)
{
	for (const struct collector *gc = previous ? previous + 1 : collectors;
	     gc < collectors + ARRAY_SIZE(collectors); gc++)
		if (jdk->version >= gc->since && jdk->version <= gc->until)
			return gc;
	return NULL;
}
