// A small graph of a signal over time, drawn in Braille dots.
#pragma once

#include "runtime/vm/vm.h"

// Adds lines of at most `columns` cells (or 40, if that is more) for a signal that reads only time. They run from 0 to
// `seconds`; if that is 0, to when the signal comes to rest, or over its first few seconds if it does not do so soon.
// False, with nothing added, if working out the signal recorded an error or was interrupted.
bool text_graph(Vm *vm, Value signal, double seconds, int columns, Text *out);
