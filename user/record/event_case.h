// Corrects the letter case of event names that a person has written. The config file of the agent
// calls this module, on the main thread.
#pragma once

// Changes `events`, which has the form of -e, in place. Intervals, and the names of functions,
// libraries and probes, stay as they are, because their case matters.
void events_fix_case(char *events);
