#include "runtime/vm/pairs.h"

#include "lang/base/hash.h"

static bool is_range(Value value) { return value.type == TYPE_LIST && list_is_range(value.list); }

bool pair_is_identical(Value a, Value b) {
    if (is_range(a) && is_range(b))
        return a.list->count == b.list->count && a.list->start == b.list->start && a.list->step == b.list->step;
    return value_is_object(a) && value_is_object(b) && a.object == b.object;
}

bool pair_has_one_shape(Value a, Value b) {
    if (a.type != b.type || !value_is_collection(a) || collection_count(a) != collection_count(b)) return false;
    for (size_t i = 0; a.type == TYPE_RECORD && i < record_count(a.record); i++)
        if (!record_find(b.record, record_name(a.record, i))) return false;
    return true;
}

static uint64_t pair_key(Value a, Value b) { return hash_pointer(hash_pointer(0, a.object), b.object); }

const Value *pairs_recall(const PairWalk *walk, Value a, Value b) {
    const MapEntry *entry = walk->entered.count ? map_find(&walk->positions, pair_key(a, b)) : NULL;
    if (!entry) return NULL;
    const Pair *pair = &walk->entered.items[entry->number];
    return pair->a.object == a.object && pair->b.object == b.object ? &pair->result : NULL;
}

void pairs_enter(PairWalk *walk, Value a, Value b, Value result) {
    Pair pair = {a, b, result, 0};
    bool may_recur = walk->open.count && (a.object->references > 1 || b.object->references > 1);
    if (may_recur) {
        map_insert(&walk->positions, pair_key(a, b))->number = walk->entered.count;
        array_push(&walk->entered, pair);
    }
    array_push(&walk->open, pair);
}

const Pair *pairs_next(PairWalk *walk, Value *a, Value *b) {
    while (walk->open.count && array_last(&walk->open).next == collection_count(array_last(&walk->open).a))
        walk->open.count--;
    if (!walk->open.count) return NULL;
    Pair *pair = &array_last(&walk->open);
    size_t index = pair->next++;
    *a = collection_get(pair->a, index);
    *b = pair->b.type == TYPE_LIST ? list_get(pair->b.list, index)
                                   : *record_find(pair->b.record, record_name(pair->a.record, index));
    return pair;
}

void pairs_free(PairWalk *walk) {
    array_free(&walk->open);
    array_free(&walk->entered);
    map_free(&walk->positions);
}
