// Fits a frame's name into a box of an SVG picture, where no font can be measured. It drops the
// package first and then the class, as user/viewer/draw/labels.js does. The SVG writer calls it,
// from any thread.
#pragma once

#include "profile/model/profile.h"

// Estimates the width of the text in pixels. For common fonts the estimate is rather too large.
double label_width(const char *text);

// Returns as much of `name` as fits into `room` pixels, which may be "". The caller frees it.
char *label_fit(const char *name, enum frame_kind kind, double room);
