#include "lang/base/limits.h"

static const struct {
    const char *name;
    double initial;
    const char *subject;
} TABLE[] = {
#define LIMIT(id, name, initial, what) {name, initial, what},
#include "lang/base/limits.def"
#undef LIMIT
};

Limits limits_default(void) {
    Limits limits;
    for (int i = 0; i < LIMIT_COUNT; i++) limits.most[i] = TABLE[i].initial;
    return limits;
}

const char *limit_name(Limit limit) { return TABLE[limit].name; }

const char *limit_subject(Limit limit) { return TABLE[limit].subject; }

bool limit_error(const Limits *limits, Limit limit, double amount, Diags *diags, Span span) {
    diag_error(diags, span, "too many %s: %.12g, and the `%s` limit is %.12g", limit_subject(limit), amount,
               limit_name(limit), limits->most[limit]);
    return diag_hint(diags, "if this is intended, raise the limit with `--limit %s=N`", limit_name(limit));
}
