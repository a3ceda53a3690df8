// Shared libraries that are loaded only when they are needed.
#pragma once

#include <stdbool.h>

// NULL if it is not installed. It is never unloaded, because threads that it starts may outlive its last use.
void *library_open(const char *name);
// Sets the function pointer at `pointer`. False if the library has no such function.
bool library_find(void *library, const char *name, void *pointer);
