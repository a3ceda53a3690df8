#include "runtime/render/composite.h"

#include "runtime/render/canvas.h"
#include "runtime/render/develop.h"
#include "runtime/render/overlay.h"

bool composite_draw(Renderer *renderer, const Snapshot *snapshot, bool for_display, Image *image, RenderReport *report,
                    RenderProgress *progress, void *context) {
    *report = (RenderReport){0};
    if (snapshot->is_flat) {
        image_clear(image, snapshot->film.transparent ? 0 : 1);
    } else {
        if (!renderer_draw(renderer, snapshot, image, report, progress, context)) return false;
        // What lies over the picture is shown as it was written, so the picture has to be tone mapped first.
        if (for_display && composite_has_tones(snapshot)) develop_tones(image, &snapshot->film);
    }
    Pool *pool = renderer_pool(renderer);
    if (snapshot->canvas_count && !canvas_draw(pool, snapshot, image, report, progress, context)) return false;
    return !snapshot->overlay_count || overlay_draw(pool, snapshot, image, report, progress, context);
}
