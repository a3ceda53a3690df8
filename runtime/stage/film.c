#include "runtime/stage/film.h"

#include "runtime/scene/property.h"
#include "runtime/vm/vm.h"

static const double MOST_FRAMES = 1e9;

// The last Film of the tree that sets the property, or NULL.
static const Node *find_setter(const Node *node, PropertyId id) {
    if (node->kind->id == KIND_Film) return node_property(node, id) ? node : NULL;
    for (uint32_t i = node->child_count; i-- > 0;) {
        const Node *found = node->children[i]->traits & TRAIT_FILM ? find_setter(node->children[i], id) : NULL;
        if (found) return found;
    }
    return NULL;
}

static Value setting(const Node *scene, PropertyId id) {
    const Node *film = find_setter(scene, id);
    return film ? node_value(film, id) : property_specs[id].initial;
}

static int choice(const Node *scene, PropertyId id) {
    const Node *film = find_setter(scene, id);
    return film ? node_choice(film, id) : 0;
}

// Narrows a large scene to the part that holds its Films, so that each setting is not sought through all of it.
static const Node *films_of(const Node *node) {
    const Node *only = NULL;
    for (uint32_t i = 0; i < node->child_count; i++) {
        if (!(node->children[i]->traits & TRAIT_FILM)) continue;
        if (only) return node;
        only = node->children[i];
    }
    return only ? films_of(only) : node;
}

bool film_read(Vm *vm, const Node *scene, Film *film) {
    static const Node none = {.kind = &kinds[KIND_Film]};
    const Node *films = scene->traits & TRAIT_FILM ? films_of(scene) : &none;
    Scalar size[2];
    value_spread(vm, setting(films, Film_size), 2, size);
    *film = (Film){
        .width = (int)fmin(size[0].number, INT32_MAX),
        .height = (int)fmin(size[1].number, INT32_MAX),
        .duration = setting(films, Film_duration).number,
        .fps = setting(films, Film_fps).number,
        .samples = (int)setting(films, Film_samples).number,
        .bounces = (int)setting(films, Film_bounces).number,
        .exposure = (float)setting(films, Film_exposure).number,
        .tonemap = (Tonemap)choice(films, Film_tonemap),
        .filter = (Filter)choice(films, Film_filter),
        .clamp = (float)fmin(setting(films, Film_clamp).number, 1e30),
        .tolerance = (float)setting(films, Film_tolerance).number,
        .seed = (uint32_t)setting(films, Film_seed).number,
        .method = (Method)choice(films, Film_renderer),
        .shutter = setting(films, Film_shutter).number,
        .denoise = setting(films, Film_denoise).boolean,
        .transparent = setting(films, Film_transparent).boolean,
        .depth = (int)setting(films, Film_depth).number,
    };
    if (film->duration * film->fps <= MOST_FRAMES) return true;
    return vm_error_at(vm, node_span(find_setter(films, Film_duration), Film_duration),
                       "the film is too long: it has %.3g frames, and the limit is %.0e", film->duration * film->fps,
                       MOST_FRAMES);
}

int film_frame_count(const Film *film) { return (int)fmax(round(film->duration * film->fps), 1); }
