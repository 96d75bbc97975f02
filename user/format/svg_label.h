// Fits a frame's name into a box of an SVG picture, where no font can be measured. It drops the
// package first and then the class, as user/viewer/draw/labels.js does. The SVG writer calls it,
// from any thread.
#pragma once

#include "profile/model/profile.h"

// An estimate of the pixels that the text takes, on the safe side for common fonts.
double label_width(const char *text);

// The most of `name` that fits into `room` pixels, which may be "". The caller frees it.
char *label_fit(const char *name, enum frame_kind kind, double room);
