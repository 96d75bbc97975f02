// Averages levels. A level is an amount at one moment, so two readings of one process must not be
// added, whereas the readings of two processes must. `smolder convert` calls it for the files that
// it merges, and the stores for their windows, each on the thread that owns the profile.
#pragma once

#include "base/map.h"
#include "profile/model/profile.h"

bool profile_has_levels(const struct profile *profile);

// Counts how many readings of each process a profile has been given. Start with a zeroed struct.
struct level_readings {
	struct map bytes, counts; // by event and process
};

// Call it after each file. A process whose level has risen in the profile was read in that file.
void level_readings_note(struct level_readings *readings, const struct profile *profile);
// Divides each level by the number of its readings, and says so in a warning if any had several.
void level_readings_average(const struct level_readings *readings, struct profile *profile);

static inline void cleanup_level_readings_clear(struct level_readings *readings)
{
	map_clear(&readings->bytes);
	map_clear(&readings->counts);
}
