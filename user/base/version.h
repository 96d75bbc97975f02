// The release's number. The Makefile reads it from here.
#pragma once

#define SMOLDER_VERSION "0.1.0"
