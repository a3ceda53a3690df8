// Arenas, slabs, arrays, maps and text.
#include "lang/base/arena.h"
#include "lang/base/array.h"
#include "lang/base/hash.h"
#include "lang/base/map.h"
#include "lang/base/slab.h"
#include "lang/base/utf8.h"

#include <setjmp.h>
#include <stdalign.h>

#include <cmocka.h>

static void arena_blocks_are_zeroed_aligned_and_apart(void **state) {
    (void)state;
    enum { COUNT = 200 };
    Arena arena = {0};
    unsigned char *blocks[COUNT];
    for (size_t i = 1; i < COUNT; i++) {
        blocks[i] = arena_alloc(&arena, i, i);
        assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
        assert_int_equal(blocks[i][0] | blocks[i][i * i - 1], 0);
        memset(blocks[i], (int)i, i * i);
    }
    for (size_t i = 1; i < COUNT; i++) assert_true(blocks[i][0] == i && blocks[i][i * i - 1] == i);
    assert_string_equal(arena_string(&arena, "abcdef", 3), "abc");
    arena_release(&arena);
}

static void an_array_keeps_its_items_as_it_grows(void **state) {
    (void)state;
    ARRAY(int) numbers = {0};
    for (int i = 0; i < 1000; i++) array_push(&numbers, i);
    for (int i = 999; i >= 0; i--) assert_int_equal(array_pop(&numbers), i);
    array_free(&numbers);
}

static void a_map_agrees_with_a_plain_table(void **state) {
    (void)state;
    enum { KEYS = 300 };
    Map map = {0};
    size_t table[KEYS] = {0}, count = 0;
    for (uint64_t step = 1; step < 50000; step++) {
        uint64_t key = hash_mix(1, step) % KEYS;
        const MapEntry *entry = map_find(&map, key);
        assert_int_equal(entry ? entry->number : 0, table[key]);
        count -= table[key] != 0;
        table[key] = hash_mix(2, step) % 2 ? step : 0;
        count += table[key] != 0;
        if (table[key])
            map_insert(&map, key)->number = step;
        else
            map_remove(&map, key);
        assert_int_equal(map.count, count);
    }
    map_free(&map);
}

static void text_grows_and_is_handed_over(void **state) {
    (void)state;
    Text text = {0};
    text_add(&text, "a");
    text_format(&text, "%*d", 500, 7);
    char *chars = text_take(&text);
    assert_int_equal(strlen(chars), 501);
    assert_string_equal(chars + 499, " 7");
    assert_string_equal(text_chars(&text), "");
    free(chars);
}

static void utf8_round_trips_and_refuses_what_the_standard_does(void **state) {
    (void)state;
    static const Utf8Char edges[] = {{0x7f, 1},   {0x80, 2},    {0x7ff, 2},   {0x800, 3},
                                     {0xffff, 3}, {0x10000, 4}, {0x10ffff, 4}};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        Text text = {0};
        utf8_append(&text, edges[i].code);
        assert_int_equal(text.length, edges[i].length);
        assert_int_equal(utf8_decode(text.chars).code, edges[i].code);
        text_free(&text);
    }
    static const char *const invalid[] = {"\x80", "\xc0\x80", "\xe2\x82", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"};
    for (size_t i = 0; i < COUNT_OF(invalid); i++) assert_int_equal(utf8_decode(invalid[i]).code, UTF8_INVALID);
}

static void slab_blocks_stay_apart_when_reused_and_when_it_is_full(void **state) {
    (void)state;
    enum { COUNT = SLAB_BYTES / 200, LARGEST = SLAB_LARGEST_BLOCK + 40 };
    Slab slab = {0};
    struct {
        unsigned char *bytes;
        size_t size;
    } *blocks = mem_zeroed(COUNT, sizeof *blocks);
    for (size_t stride = 1; stride <= 3; stride += 2) {
        for (size_t i = 0; i < COUNT; i += stride) {
            if (blocks[i].bytes) slab_free(&slab, blocks[i].bytes, blocks[i].size);
            blocks[i].size = 1 + hash_mix(stride, i) % LARGEST;
            blocks[i].bytes = memset(slab_alloc(&slab, blocks[i].size), (unsigned char)i, blocks[i].size);
        }
    }
    assert_true(slab.used > SLAB_BYTES - SLAB_LARGEST_BLOCK);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal((uintptr_t)blocks[i].bytes % SLAB_GRAIN, 0);
        assert_int_equal(blocks[i].bytes[0], i % 256);
        assert_int_equal(blocks[i].bytes[blocks[i].size - 1], i % 256);
        slab_free(&slab, blocks[i].bytes, blocks[i].size);
    }
    slab_release(&slab);
    free(blocks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_blocks_are_zeroed_aligned_and_apart),
        cmocka_unit_test(slab_blocks_stay_apart_when_reused_and_when_it_is_full),
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows),
        cmocka_unit_test(a_map_agrees_with_a_plain_table),
        cmocka_unit_test(text_grows_and_is_handed_over),
        cmocka_unit_test(utf8_round_trips_and_refuses_what_the_standard_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
