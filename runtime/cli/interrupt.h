// Ctrl-C and the other signals that ask the program to stop. Work that watches the flag ends in good order; if half a
// second passes first, the process ends by itself. A signal handler has no context, so this is the one global state.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <termios.h>

// The signal that arrived, or 0.
extern volatile sig_atomic_t interrupt_signal;

void interrupt_install(void);
// From now on Ctrl-C only sets the flag, and never ends the process.
void interrupt_survive(void);
// After interrupt_survive, clears the flag if Ctrl-C set it, and tells whether it did.
bool interrupt_forgive(void);
// The exit status that tells of the signal, as shells number them: 130 for Ctrl-C.
int interrupt_status(void);
// Names the one unfinished file that must be removed if the process ends by itself; NULL for none.
void interrupt_guard_file(const char *path);
// Borrows the modes that the terminal must then get back, along with its cursor; NULL for none.
void interrupt_guard_terminal(const struct termios *modes);
