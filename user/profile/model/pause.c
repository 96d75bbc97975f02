#include "profile/model/pause.h"

void profile_add_pause(struct profile *profile, const struct pause *pause)
{
	if (profile->pauses.count < PAUSE_LIMIT)
		VEC_PUSH(&profile->pauses, *pause);
	else
		profile_add_loss(profile, LOSS_PAUSES, 1);
}
