#include "runtime/physics/history.h"

#include "lang/base/hash.h"

// Small records share a file, a page, with their neighbours. A large one has a file to itself.
enum { PAGE_RECORDS = 64, SMALL_RECORD = 1 << 16, OPEN_PAGES = 3, LENT_RECORDS = 5, SHELF_BYTES = 8 << 20 };

typedef enum { ENTRY_PAGE, ENTRY_RECORD, ENTRY_CHECKPOINT } EntryKind;

// The head of a page's bytes. A record that the page lacks starts at 0.
typedef struct {
    uint32_t start[PAGE_RECORDS], length[PAGE_RECORDS];
} PageIndex;

// A place in memory for a page or a record. The one that was used longest ago is the next to be filled.
typedef struct {
    size_t number;
    uint64_t used; // 0 while it is empty
    bool is_unsaved;
    Bytes bytes;
} Slot;

typedef struct {
    uint64_t key;
    Bytes bytes;
} Shelved;

// The latest of what the cache would not take, so that a small step back does not mean starting over.
typedef struct {
    ARRAY(Shelved) entries;
    size_t bytes;
} Shelf;

struct History {
    Cache *cache;
    Simulation simulation;
    Watcher watcher;
    bool has_state;
    size_t step; // of the state
    uint64_t uses;
    Slot pages[OPEN_PAGES], lent[LENT_RECORDS];
    Shelf records, checkpoints;
    Bytes scratch;
};

void bytes_append(Bytes *bytes, const void *data, size_t length) {
    if (!length) return;
    array_reserve(bytes, bytes->count + length);
    memcpy(bytes->items + bytes->count, data, length);
    bytes->count += length;
}

static void shelf_remove(Shelf *shelf, size_t place) {
    Shelved *entry = &shelf->entries.items[place];
    shelf->bytes -= sizeof *entry + entry->bytes.count;
    array_free(&entry->bytes);
    memmove(entry, entry + 1, (--shelf->entries.count - place) * sizeof *entry);
}

static size_t shelf_find(const Shelf *shelf, uint64_t key) {
    size_t place = 0;
    while (place < shelf->entries.count && shelf->entries.items[place].key != key) place++;
    return place;
}

static void shelf_add(Shelf *shelf, uint64_t key, const Bytes *bytes) {
    enum { FEWEST = 2, MOST = 256 };
    size_t place = shelf_find(shelf, key);
    if (place < shelf->entries.count) shelf_remove(shelf, place);
    while (shelf->entries.count >= MOST ||
           (shelf->entries.count >= FEWEST && shelf->bytes + bytes->count > SHELF_BYTES))
        shelf_remove(shelf, 0);
    Shelved entry = {.key = key};
    bytes_append(&entry.bytes, bytes->items, bytes->count);
    array_push(&shelf->entries, entry);
    shelf->bytes += sizeof entry + bytes->count;
}

static void shelf_free(Shelf *shelf) {
    for (size_t i = 0; i < shelf->entries.count; i++) array_free(&shelf->entries.items[i].bytes);
    array_free(&shelf->entries);
}

static uint64_t key_of(const History *history, EntryKind kind, size_t number) {
    const Simulation *simulation = &history->simulation;
    return hash_mix(hash_mix(hash_mix(simulation->digest, simulation->record_stride), kind), number);
}

static Shelf *shelf_for(History *history, EntryKind kind) {
    return kind == ENTRY_CHECKPOINT ? &history->checkpoints : &history->records;
}

static void store(History *history, EntryKind kind, size_t number, const Bytes *bytes) {
    uint64_t key = key_of(history, kind, number);
    if (!cache_put(history->cache, key, bytes->items, bytes->count)) shelf_add(shelf_for(history, kind), key, bytes);
}

static bool fetch(History *history, EntryKind kind, size_t number, Bytes *out) {
    uint64_t key = key_of(history, kind, number);
    const Shelf *shelf = shelf_for(history, kind);
    size_t place = shelf_find(shelf, key);
    if (place == shelf->entries.count) return cache_get(history->cache, key, out);
    const Bytes *shelved = &shelf->entries.items[place].bytes;
    out->count = 0;
    bytes_append(out, shelved->items, shelved->count);
    return true;
}

static bool holds(const Slot *slot, size_t number) { return slot->used && slot->number == number; }

// The slot that holds the number, or else the one to fill.
static Slot *slot_for(Slot *slots, size_t count, size_t number) {
    Slot *oldest = slots;
    for (Slot *slot = slots; slot < slots + count; slot++) {
        if (holds(slot, number)) return slot;
        if (slot->used < oldest->used) oldest = slot;
    }
    return oldest;
}

static void save_page(History *history, Slot *page) {
    if (page->is_unsaved) store(history, ENTRY_PAGE, page->number, &page->bytes);
    page->is_unsaved = false;
}

static Slot *open_page(History *history, size_t record) {
    size_t number = record / PAGE_RECORDS;
    Slot *page = slot_for(history->pages, OPEN_PAGES, number);
    if (!holds(page, number)) {
        save_page(history, page);
        page->number = number;
        if (!fetch(history, ENTRY_PAGE, number, &page->bytes))
            bytes_append(&page->bytes, &(PageIndex){0}, sizeof(PageIndex));
    }
    page->used = ++history->uses;
    return page;
}

static PageIndex *index_of(const Slot *page) { return (PageIndex *)page->bytes.items; }

static void store_record(History *history, size_t index, const Bytes *record) {
    if (record->count > SMALL_RECORD) {
        store(history, ENTRY_RECORD, index, record);
        return;
    }
    Slot *page = open_page(history, index);
    size_t place = index % PAGE_RECORDS;
    if (index_of(page)->start[place]) return;
    index_of(page)->start[place] = (uint32_t)page->bytes.count;
    index_of(page)->length[place] = (uint32_t)record->count;
    bytes_append(&page->bytes, record->items, record->count);
    page->is_unsaved = true;
    if (place == PAGE_RECORDS - 1) save_page(history, page);
}

static bool fetch_record(History *history, size_t index, Bytes *out) {
    const Slot *page = open_page(history, index);
    size_t place = index % PAGE_RECORDS, start = index_of(page)->start[place];
    if (!start) return fetch(history, ENTRY_RECORD, index, out);
    out->count = 0;
    bytes_append(out, page->bytes.items + start, index_of(page)->length[place]);
    return true;
}

History *history_create(Cache *cache, const Simulation *simulation, Watcher watcher) {
    History *history = mem_alloc(1, sizeof *history);
    *history = (History){.cache = cache, .simulation = *simulation, .watcher = watcher};
    if (!simulation->record_stride) history->simulation.record_stride = 1;
    if (!simulation->class->save) history->simulation.checkpoint_stride = 0;
    return history;
}

void history_destroy(History *history) {
    if (!history) return;
    for (size_t i = 0; i < OPEN_PAGES; i++) {
        save_page(history, &history->pages[i]);
        array_free(&history->pages[i].bytes);
    }
    for (size_t i = 0; i < LENT_RECORDS; i++) array_free(&history->lent[i].bytes);
    shelf_free(&history->records);
    shelf_free(&history->checkpoints);
    array_free(&history->scratch);
    free(history);
}

// Keeps what is due at the step that has just been computed. Its record is left in `record`.
static void keep_step(History *history, Bytes *record) {
    const Simulation *simulation = &history->simulation;
    size_t step = history->step;
    if (simulation->class->record && step % simulation->record_stride == 0) {
        record->count = 0;
        simulation->class->record(simulation->self, record);
        store_record(history, step / simulation->record_stride, record);
    }
    if (simulation->checkpoint_stride && step && step % simulation->checkpoint_stride == 0) {
        history->scratch.count = 0;
        simulation->class->save(simulation->self, &history->scratch);
        store(history, ENTRY_CHECKPOINT, step, &history->scratch);
    }
}

// Gives the simulation the latest state to be had that is before the step `end`, or else that of step 0.
static bool start_before(History *history, size_t end, Bytes *record) {
    const Simulation *simulation = &history->simulation;
    if (history->step >= end) history->has_state = false;
    size_t stride = simulation->checkpoint_stride, reached = history->has_state ? history->step : 0;
    for (size_t step = stride && end ? (end - 1) / stride * stride : 0; step > reached; step -= stride) {
        Bytes *saved = &history->scratch;
        if (!fetch(history, ENTRY_CHECKPOINT, step, saved)) continue;
        history->step = step;
        return history->has_state = simulation->class->restore(simulation->self, saved->items, saved->count, step);
    }
    if (history->has_state) return true;
    history->step = 0;
    history->has_state = simulation->class->begin(simulation->self);
    if (history->has_state) keep_step(history, record);
    return history->has_state;
}

static bool advance_to(History *history, size_t step, Bytes *record) {
    const Simulation *simulation = &history->simulation;
    const Watcher *watcher = &history->watcher;
    for (size_t first = history->step; history->step < step;) {
        history->has_state = simulation->class->advance(simulation->self, history->step);
        if (!history->has_state) return false;
        history->step++;
        keep_step(history, record);
        if (watcher->step && !watcher->step(watcher->context, history->step - first, step - first)) return false;
    }
    return true;
}

bool history_seek(History *history, size_t step) {
    return start_before(history, step + 1, &history->scratch) && advance_to(history, step, &history->scratch);
}

const Bytes *history_record(History *history, size_t index) {
    Slot *slot = slot_for(history->lent, LENT_RECORDS, index);
    if (!holds(slot, index)) {
        slot->used = 0;
        slot->number = index;
        // A record is always made straight after its step, never from a restored state.
        size_t step = index * history->simulation.record_stride;
        if (!fetch_record(history, index, &slot->bytes) &&
            !(start_before(history, step, &slot->bytes) && advance_to(history, step, &slot->bytes)))
            return NULL;
    }
    slot->used = ++history->uses;
    return &slot->bytes;
}
