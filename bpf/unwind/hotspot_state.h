// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the HotSpot step remembers during one walk. It is zero at the start.
#pragma once

#include <linux/types.h>

struct hotspot_walk {
	__u64 java_frames;
};
