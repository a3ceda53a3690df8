#include "runtime/stage/studio.h"

Studio *studio_create(Pool *pool, Cache *cache, Watcher watcher) {
    Studio *studio = mem_alloc(1, sizeof *studio);
    *studio = (Studio){.pool = pool, .tracer = tracer_create(pool_size(pool)), .tapes = tapes_create()};
    studio->fonts = fonts_create();
    studio->cache = cache;
    studio->watcher = watcher;
    return studio;
}

void studio_destroy(Studio *studio, Vm *vm) {
    if (!studio) return;
    assets_free(&studio->assets, vm);
    tapes_destroy(studio->tapes);
    texture_files_free(&studio->textures);
    fonts_destroy(studio->fonts);
    tracer_destroy(studio->tracer);
    free(studio);
}
