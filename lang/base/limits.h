// The caps that keep any input from exhausting the machine. `--limit name=N` changes one.
#pragma once

#include "lang/base/diag.h"

typedef enum {
#define LIMIT(id, name, initial, what) LIMIT_##id,
#include "lang/base/limits.def"
#undef LIMIT
    LIMIT_COUNT
} Limit;

typedef struct {
    double most[LIMIT_COUNT];
} Limits;

Limits limits_default(void);
const char *limit_name(Limit limit);
// What the limit counts, such as "items in a list".
const char *limit_subject(Limit limit);
// Records an error that names the limit and the flag that raises it. Always returns false.
bool limit_error(const Limits *limits, Limit limit, double amount, Diags *diags, Span span);

static inline bool limit_check(const Limits *limits, Limit limit, double amount, Diags *diags, Span span) {
    return amount <= limits->most[limit] || limit_error(limits, limit, amount, diags, span);
}
