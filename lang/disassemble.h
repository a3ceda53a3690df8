// The listing of a program's bytecode.
#pragma once

#include "lang/base/text.h"
#include "lang/bytecode.h"

typedef const char *SlotName(void *context, uint32_t slot);

// A heading for each routine, then a line for each instruction: its position, source line, opcode and operands.
void program_disassemble(const Program *program, const Sources *sources, SlotName *slot_name, void *context, Text *out);
