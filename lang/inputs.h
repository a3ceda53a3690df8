// The inputs of signals: `time` and the attributes.
#pragma once

#include <stdint.h>

typedef enum {
#define INPUT(id, spelling, components, help) INPUT_##id,
#include "lang/inputs.def"
#undef INPUT
    INPUT_COUNT
} Input;

enum { MAX_INPUT_WIDTH = 3 };

// A set of inputs, one bit each.
typedef uint32_t Inputs;
#define READS(id) ((Inputs)1 << INPUT_##id)

// As a script writes it: "time", "@pos".
static inline const char *input_name(Input input) {
#define INPUT(id, spelling, components, help) spelling,
    static const char *const names[] = {
#include "lang/inputs.def"
    };
#undef INPUT
    return names[input];
}

static inline int input_width(Input input) {
#define INPUT(id, spelling, components, help) components,
    static const int widths[] = {
#include "lang/inputs.def"
    };
#undef INPUT
    return widths[input];
}
