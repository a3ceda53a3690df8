// Turns a snapshot into linear light. The result depends on the snapshot alone: not on the number of threads, nor on
// what was drawn before.
#pragma once

#include "runtime/io/image.h"
#include "runtime/render/snapshot.h"
#include "runtime/system/pool.h"

// Keeps working memory from frame to frame.
typedef struct Renderer Renderer;

// Called often, on the thread that called renderer_draw, with the share done. Returning false stops the frame.
typedef bool RenderProgress(void *context, double share);

typedef struct {
    uint64_t rays;
    bool saw_nan; // a shader gave NaN or infinity, and it was drawn black
    Span nan_span;
    bool lacks_lights; // there are more than Whitted's method takes
} RenderReport;

Renderer *renderer_create(Pool *pool);
void renderer_destroy(Renderer *renderer);
Pool *renderer_pool(const Renderer *renderer);
// Fills `image`, which has the film's size. `progress` may be NULL. False if it was stopped.
bool renderer_draw(Renderer *renderer, const Snapshot *snapshot, Image *image, RenderReport *report,
                   RenderProgress *progress, void *context);
