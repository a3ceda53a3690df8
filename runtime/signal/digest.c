#include "runtime/signal/digest.h"

#include "lang/base/hash.h"
#include "runtime/signal/postorder.h"

static uint64_t known_digest(const Map *known, Scalar s) {
    return scalar_is_plain(s) ? s.bits : map_find(known, (uintptr_t)term_of(s))->number;
}

// For a node whose operands are known.
static uint64_t term_digest(void *known, const Term *term) {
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
    postorder_number(known, s, term_digest, known);
    return known_digest(known, s);
}
