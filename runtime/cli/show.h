// Pictures of values on standard output. Both borrow the value, and give false after an error or an interruption.
#pragma once

#include "runtime/cli/session.h"

bool show_value(Session *session, Value value);
// Loops in place until a key or a signal. Where there are no keys, it shows a few frames, one below another.
bool play_value(Session *session, Value value);
