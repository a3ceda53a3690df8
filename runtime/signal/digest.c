#include "runtime/signal/digest.h"

#include "lang/base/hash.h"
#include "runtime/signal/graph.h"

static bool is_known(const Map *known, Scalar s) {
    return scalar_is_plain(s) || map_find(known, (uintptr_t)term_of(s));
}

static uint64_t known_digest(const Map *known, Scalar s) {
    return scalar_is_plain(s) ? s.bits : map_find(known, (uintptr_t)term_of(s))->number;
}

// For a node whose operands are known.
static uint64_t term_digest(const Map *known, const Term *term) {
    uint64_t digest = hash_mix(0, term->kind);
    if (term->kind == TERM_INPUT) return hash_bytes(digest, term->operands, 2 * sizeof *term->operands);
    if (term->kind == TERM_RANDOM) digest = hash_mix(digest, (uint64_t)term->wide->detail.stream);
    if (term->kind == TERM_CALL) {
        const Extern *function = &term->wide->detail.function;
        const char *name = function->class->name ? function->class->name : "";
        digest = hash_bytes(hash_mix(digest, function->digest), name, strlen(name));
    }
    for (size_t i = 0; i < term_operand_count(term); i++)
        digest = hash_mix(digest, known_digest(known, term_operands(term)[i]));
    return digest;
}

uint64_t scalar_digest(Map *known, Scalar s) {
    ARRAY(WalkFrame) frames = {0};
    if (!is_known(known, s)) array_push(&frames, (WalkFrame){term_of(s), 0});
    while (frames.count) {
        WalkFrame *frame = &array_last(&frames);
        const Term *term = frame->term;
        if (frame->next_operand < term_operand_count(term)) {
            Scalar operand = term_operands(term)[frame->next_operand++];
            if (!is_known(known, operand)) array_push(&frames, (WalkFrame){term_of(operand), 0});
            continue;
        }
        uint64_t digest = term_digest(known, term);
        map_insert(known, (uintptr_t)term)->number = digest;
        frames.count--;
    }
    array_free(&frames);
    return known_digest(known, s);
}
