#include "runtime/render/denoise.h"

#include "lang/base/memory.h"
#include "runtime/render/denoise_filter.h"
#include "runtime/render/denoise_library.h"

#include <string.h>

struct Denoiser {
    Pool *pool;
    DenoiseLibrary *library; // or NULL
};

static bool wants_library(void) {
    const char *choice = getenv("ANIM_DENOISER");
    return !choice || strcmp(choice, "builtin") != 0;
}

bool denoiser_has_library(void) {
    DenoiseLibrary *library = wants_library() ? denoise_library_open(1) : NULL;
    bool found = library != NULL;
    denoise_library_close(library);
    return found;
}

Denoiser *denoiser_create(Pool *pool) {
    Denoiser *denoiser = mem_zeroed(1, sizeof *denoiser);
    denoiser->pool = pool;
    if (wants_library()) denoiser->library = denoise_library_open(pool_size(pool));
    return denoiser;
}

void denoiser_destroy(Denoiser *denoiser) {
    if (!denoiser) return;
    denoise_library_close(denoiser->library);
    free(denoiser);
}

void denoise(Denoiser *denoiser, Image *image, const Guides *guides) {
    if (!denoiser->library || !denoise_library_run(denoiser->library, image, guides))
        denoise_filter(denoiser->pool, image, guides);
}
