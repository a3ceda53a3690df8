// The files that a script names.
#pragma once

#include "runtime/vm/vm.h"

// The path that a string means, for free(). A relative one starts from the folder of the script in which the string was
// written, or from the working folder if it came from the command line. A backslash counts as a slash.
char *vm_file_path(const Vm *vm, const String *name);
// The bytes of an ordinary file and a NUL after them, for free(). NULL with an error at `span` if it cannot be read.
char *vm_file_read(Vm *vm, const char *path, Span span, size_t *length);
// "cannot read `path`: reason". Always returns false.
bool vm_file_error(Vm *vm, const char *path, Span span, const char *reason);
// For a file that was refused because it holds `amount` of something: says which flag would allow it.
void vm_hint_at_limit(Vm *vm, Limit limit, double amount);
