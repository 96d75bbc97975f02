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

// Parses "application" or "leaf". Anything else is a usage error.
MUST_CHECK struct error *charge_parse(const char *text, enum charge *ret);

struct charger {
	struct call_sites sites;
	struct classifier classifier;
	bool to_leaf;
};

// The profile must outlive the charger.
struct charger charger_make(const struct profile *profile, enum charge charge);
void charger_clear(struct charger *charger);
#define cleanup_charger_clear charger_clear

// Returns a frame's name, or a category such as "[gc]" for the JVM's own threads. Equal names are
// equal pointers, and live as long as the profile.
const char *charger_method(struct charger *charger, const struct sample *sample);
