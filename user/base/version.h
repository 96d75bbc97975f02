// Defines the release's number. The commands and the formats print it, and the Makefile reads it
// from here.
#pragma once

#define SMOLDER_VERSION "0.1.0"
