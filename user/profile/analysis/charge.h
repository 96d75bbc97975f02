// Names the method that a ranking charges a sample to. By default that is the application's nearest
// frame, because the leaf is usually in the JDK or, for a wait, in the kernel's scheduler. The
// fleet's queries call it, on the thread that runs the query. user/viewer/model/charge.js has the
// same rule.
#pragma once

#include "profile/analysis/call_site.h"
#include "profile/model/classify.h"

enum charge {
	CHARGE_UNCHOSEN, // the query decides
	CHARGE_APPLICATION,
	CHARGE_LEAF
};

// Takes "application" or "leaf". Returns a usage error.
MUST_CHECK struct error *charge_parse(const char *text, enum charge *ret);

struct charger {
	struct call_sites sites;
	struct classifier classifier;
	bool to_leaf;
};

// The profile must outlive it.
struct charger charger_make(const struct profile *profile, enum charge charge);
void charger_clear(struct charger *charger);
#define cleanup_charger_clear charger_clear

// A frame's name, or for the JVM's own threads a category such as "[gc]". Equal names are equal
// pointers, and live as long as the profile.
const char *charger_method(struct charger *charger, const struct sample *sample);
