#include "runtime/signal/postorder.h"

static bool is_done(const Map *numbers, Scalar s) {
    return scalar_is_plain(s) || map_find(numbers, (uintptr_t)term_of(s));
}

void postorder_number(Map *numbers, Scalar formula, TermNumbering *number_of, void *context) {
    ARRAY(WalkFrame) frames = {0};
    if (!is_done(numbers, formula)) array_push(&frames, (WalkFrame){term_of(formula), 0});
    while (frames.count) {
        WalkFrame *frame = &array_last(&frames);
        const Term *term = frame->term;
        if (frame->next_operand < term_operand_count(term)) {
            Scalar operand = term_operands(term)[frame->next_operand++];
            if (!is_done(numbers, operand)) array_push(&frames, (WalkFrame){term_of(operand), 0});
            continue;
        }
        uint64_t number = number_of(context, term);
        map_insert(numbers, (uintptr_t)term)->number = number;
        frames.count--;
    }
    array_free(&frames);
}
