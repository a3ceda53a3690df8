#include "runtime/signal/calls.h"

#include "lang/base/map.h"
#include "runtime/signal/graph.h"

void scalars_visit_calls(const Scalar *scalars, size_t count, const ExternClass *class,
                         void (*visit)(void *context, const Extern *function, const Scalar *arguments), void *context) {
    ARRAY(Scalar) pending = {0};
    Map visited = {0};
    for (size_t i = 0; i < count; i++) array_push(&pending, scalars[i]);
    while (pending.count) {
        Scalar next = array_pop(&pending);
        if (scalar_is_plain(next) || map_insert(&visited, next.bits)->number++) continue;
        const Term *term = term_of(next);
        if (term->kind == TERM_CALL && term->wide->detail.function.class == class)
            visit(context, &term->wide->detail.function, term->wide->items);
        for (size_t i = 0; i < term_operand_count(term); i++) array_push(&pending, term_operands(term)[i]);
    }
    map_free(&visited);
    array_free(&pending);
}
