#include "runtime/render/denoise.h"

#include "lang/base/memory.h"
#include "runtime/render/denoise_filter.h"
#include "runtime/render/denoise_library.h"

#include <string.h>

struct Denoiser {
    Pool *pool;
    DenoiseLibrary *library; // or NULL
};

Denoiser *denoiser_create(Pool *pool) {
    Denoiser *denoiser = mem_zeroed(1, sizeof *denoiser);
    denoiser->pool = pool;
    const char *choice = getenv("ANIM_DENOISER");
    if (!choice || strcmp(choice, "builtin") != 0) denoiser->library = denoise_library_open(pool_size(pool));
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
