// 64-bit hashes for tables and digests. Not cryptographic.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Folds one more word into a hash. Start from any constant.
static inline uint64_t hash_mix(uint64_t hash, uint64_t word) {
    uint64_t x = (hash ^ (hash >> 29)) * 0x9e3779b97f4a7c15u + word + 1;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
    return x ^ (x >> 31);
}

static inline uint64_t hash_pointer(uint64_t hash, const void *pointer) { return hash_mix(hash, (uintptr_t)pointer); }

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length) {
    const char *next = bytes;
    uint64_t word = 0;
    hash = hash_mix(hash, length);
    for (; length >= sizeof word; next += sizeof word, length -= sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_mix(hash, word);
    }
    word = 0;
    if (length) memcpy(&word, next, length);
    return hash_mix(hash, word);
}
