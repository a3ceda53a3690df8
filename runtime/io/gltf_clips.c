#include "runtime/io/gltf_clips.h"

#include "runtime/io/gltf_accessors.h"

#include <string.h>

static TrackCurve read_curve(GltfObject sampler) {
    const char *name = gltf_string(sampler, "interpolation");
    if (!name || !strcmp(name, "LINEAR")) return TRACK_LINEAR;
    if (!strcmp(name, "STEP")) return TRACK_STEP;
    if (strcmp(name, "CUBICSPLINE") != 0) gltf_problem(sampler, "`interpolation` cannot be \"%.40s\"", name);
    return TRACK_CUBIC;
}

// False for a path that only an extension knows.
static bool read_path(const char *path, ModelChannel *channel) {
    static const char *const parts[] = {
        [TRACK_TRANSLATE] = "translation", [TRACK_ROTATE] = "rotation", [TRACK_SCALE] = "scale"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strcmp(path, parts[i]) != 0) continue;
        channel->part = (TrackPart)i;
        return true;
    }
    channel->is_weights = !strcmp(path, "weights");
    return channel->is_weights;
}

static void copy_keys(const GltfAccessor *input, const GltfAccessor *output, Track *track) {
    track->times = mem_alloc(track->count, sizeof *track->times);
    for (size_t i = 0; i < track->count; i++) gltf_element(input, i, &track->times[i]);
    float *next = track->values = mem_alloc(model_track_floats(track), sizeof *track->values);
    // The file has a rotation's w last.
    int first = output->width == 4 ? 3 : 0;
    for (size_t i = 0; i < output->count; i++) {
        double element[GLTF_MOST_WIDTH];
        gltf_element(output, i, element);
        for (int j = 0; j < output->width; j++) *next++ = (float)element[(first + j) % output->width];
    }
}

// The track has its width already.
static bool read_sampler(GltfObject sampler, int element_width, Track *track) {
    if (!gltf_require(sampler, "input") || !gltf_require(sampler, "output")) return false;
    const GltfAccessor *input = gltf_accessor(sampler, "input", 1, 1);
    const GltfAccessor *output = gltf_accessor(sampler, "output", element_width, element_width);
    track->curve = read_curve(sampler);
    if (!input || !output || sampler.gltf->failed) return false;
    track->count = input->count;
    if (!track->count) return gltf_problem(sampler, "a sampler has no keys");
    size_t needed = model_track_floats(track) / (size_t)element_width;
    if (output->count != needed)
        return gltf_problem(sampler, "a sampler's %zu keys need %zu values, but it has %zu", track->count, needed,
                            output->count);
    if (!gltf_spend(sampler.gltf, (double)(track->count * sizeof(double) + model_track_floats(track) * sizeof(float))))
        return false;
    copy_keys(input, output, track);
    return true;
}

static void read_channel(GltfObject animation, GltfObject source, const GltfTree *tree, ModelClip *clip) {
    Gltf *gltf = animation.gltf;
    GltfObject target = gltf_object(source, "target");
    if (!gltf_require(source, "sampler") || !gltf_require(target, "path")) return;
    const char *path = gltf_string(target, "path");
    int node = gltf_index(target, "node", "nodes");
    size_t sampler = gltf_size(source, "sampler"), samplers = gltf_length(animation, "samplers");
    if (sampler >= samplers)
        gltf_problem(animation, "a channel uses sampler %zu, but there are %zu", sampler, samplers);
    if (gltf->failed || !path) return;
    ModelChannel channel = {0};
    if (!read_path(path, &channel) || node == MODEL_NONE) {
        model_warning(gltf->reading, "its animation of anything but nodes and morph targets is left out");
        return;
    }
    channel.node = tree->nodes[node].position;
    int element_width = channel.is_weights ? 1 : channel.part == TRACK_ROTATE ? 4 : 3;
    channel.track.width =
        channel.is_weights ? (int)gltf->reading->model.nodes.items[channel.node].morph_count : element_width;
    if (channel.track.width &&
        read_sampler(gltf_object_at(animation, "samplers", sampler), element_width, &channel.track))
        array_push(&clip->channels, channel);
}

bool gltf_read_clips(Gltf *gltf, const GltfTree *tree) {
    Model *model = &gltf->reading->model;
    for (int i = 0; i < gltf_count(gltf, "animations") && !gltf->failed; i++) {
        GltfObject animation = gltf_item(gltf, "animations", i);
        const char *name = gltf_string(animation, "name");
        array_push(&model->clips, (ModelClip){.name = name && *name ? mem_string(name) : NULL});
        for (size_t j = 0; j < gltf_length(animation, "channels") && !gltf->failed; j++)
            read_channel(animation, gltf_object_at(animation, "channels", j), tree, &array_last(&model->clips));
    }
    return !gltf->failed;
}
