#include "runtime/cli/preview_cache.h"

#include <string.h>

enum { MOST_PICTURES = 4096 }; // every state lists them all

// Where the frame's picture is, or would go.
static size_t place_of(const PictureCache *cache, int frame) {
    size_t low = 0, high = cache->pictures.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cache->pictures.items[middle].frame < frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const CachedPicture *picture_cache_find(const PictureCache *cache, int frame) {
    size_t place = place_of(cache, frame);
    bool is_there = place < cache->pictures.count && cache->pictures.items[place].frame == frame;
    return is_there ? &cache->pictures.items[place] : NULL;
}

// Frames until this one is needed.
static int wait_for(const Playhead *playhead, int frame) {
    for (size_t i = 0; i < playhead->kept_count; i++)
        if (playhead->kept[i] == frame) return 0;
    return frame - playhead->frame + (frame < playhead->frame ? playhead->frame_count : 0);
}

// NULL if all are needed now.
static const CachedPicture *needed_last(const PictureCache *cache, const Playhead *playhead) {
    const CachedPicture *last = NULL;
    int longest = 0;
    for (size_t i = 0; i < cache->pictures.count; i++) {
        int wait = wait_for(playhead, cache->pictures.items[i].frame);
        if (wait <= longest) continue;
        longest = wait;
        last = &cache->pictures.items[i];
    }
    return last;
}

static bool is_full(const PictureCache *cache) {
    return cache->bytes >= cache->most_bytes || cache->pictures.count >= MOST_PICTURES;
}

bool picture_cache_has_room(const PictureCache *cache, int frame, const Playhead *playhead) {
    if (!is_full(cache)) return true;
    const CachedPicture *last = needed_last(cache, playhead);
    return last && wait_for(playhead, frame) < wait_for(playhead, last->frame);
}

static void drop(PictureCache *cache, const CachedPicture *picture) {
    size_t place = (size_t)(picture - cache->pictures.items);
    cache->bytes -= picture->length;
    free(picture->bytes);
    json_decref(picture->camera);
    memmove(&cache->pictures.items[place], picture + 1, (--cache->pictures.count - place) * sizeof *picture);
}

void picture_cache_add(PictureCache *cache, int scene, CachedPicture picture, const Playhead *playhead) {
    if (scene != cache->scene) picture_cache_free(cache);
    cache->scene = scene;
    const CachedPicture *old = picture_cache_find(cache, picture.frame);
    if (old) drop(cache, old);
    // Room is made first, so a cache that has filled stays full, and nothing is drawn only to be dropped.
    while (is_full(cache) && (old = needed_last(cache, playhead))) drop(cache, old);

    size_t place = place_of(cache, picture.frame);
    array_reserve(&cache->pictures, cache->pictures.count + 1);
    CachedPicture *slot = &cache->pictures.items[place];
    memmove(slot + 1, slot, (cache->pictures.count++ - place) * sizeof *slot);
    *slot = picture;
    slot->stamp = ++cache->stamps;
    cache->bytes += picture.length;
}

void picture_cache_free(PictureCache *cache) {
    while (cache->pictures.count) drop(cache, &array_last(&cache->pictures));
    array_free(&cache->pictures);
}
