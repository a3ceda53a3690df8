// The preview's encoded frames, in bounded memory.
#pragma once

#include "lang/base/array.h"

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    int frame, level, stamp;
    json_t *camera;
    char *bytes; // a PNG or a JPEG
    size_t length;
} CachedPicture;

// Set `most_bytes`, and zero the rest.
typedef struct {
    size_t most_bytes, bytes;
    int scene, stamps;
    ARRAY(CachedPicture) pictures; // by frame
} PictureCache;

// Where playback stands. It loops, so the frame just behind it is the one that is needed last.
typedef struct {
    int frame, frame_count;
    const int *kept; // frames that, like `frame`, are never dropped
    size_t kept_count;
} Playhead;

// NULL if there is none.
const CachedPicture *picture_cache_find(const PictureCache *cache, int frame);
// Whether a picture of this frame would be kept for long enough to be worth drawing.
bool picture_cache_has_room(const PictureCache *cache, int frame, const Playhead *playhead);
// Takes the picture's bytes and camera, and stamps it. Drops those of another scene, and those that no longer fit.
void picture_cache_add(PictureCache *cache, int scene, CachedPicture picture, const Playhead *playhead);
void picture_cache_free(PictureCache *cache);
