// Fitting a frame's name into a box of the still picture, where no font can be measured. The
// package goes first, then the class; the method stays. Like user/viewer/draw/labels.js.
#pragma once

#include "profile/model/profile.h"

// An estimate of the pixels that the text takes, on the safe side for common fonts.
double label_width(const char *text);

// The most of `name` that fits into `room` pixels, which may be "". The caller frees it.
char *label_fit(const char *name, enum frame_kind kind, double room);
