#include "runtime/io/assimp_rig.h"

#include "runtime/io/scanner.h"

#include <string.h>

#define USUAL_TICKS_PER_SECOND 25

static int find_node(const Model *model, const char *name, size_t length) {
    char *wanted = word_string((Word){name, length});
    size_t i = 0;
    while (i < model->nodes.count && !(model->nodes.items[i].name && !strcmp(model->nodes.items[i].name, wanted))) i++;
    free(wanted);
    return i < model->nodes.count ? (int)i : MODEL_NONE;
}

static bool shows_part(const ModelNode *node, size_t part) { return part - node->first_part < node->part_count; }

// Skins

static bool count_influences(ModelReading *reading, const struct aiMesh *source, uint32_t *counts, size_t *most) {
    for (unsigned i = 0; i < source->mNumBones; i++)
        for (unsigned j = 0; j < source->mBones[i]->mNumWeights; j++) {
            const struct aiVertexWeight *weight = &source->mBones[i]->mWeights[j];
            if (!(weight->mWeight > 0)) continue;
            if (weight->mVertexId >= source->mNumVertices)
                return model_problem(reading, "a bone moves vertex %u, but there are %u", weight->mVertexId,
                                     source->mNumVertices);
            if (++counts[weight->mVertexId] > *most) *most = counts[weight->mVertexId];
        }
    return true;
}

static bool add_bone(ModelReading *reading, const struct aiBone *bone, ModelPart *part, uint32_t *counts) {
    Model *model = &reading->model;
    int node = find_node(model, bone->mName.data, bone->mName.length);
    if (node == MODEL_NONE) return model_problem(reading, "a skin uses a bone that is not there");
    Affine inverse_bind = assimp_affine(&bone->mOffsetMatrix);
    // Assimp takes a Collada skin's missing matrix for zeros.
    if (affine_stretch(&inverse_bind) == 0)
        return model_problem(reading, "a skin's bind matrix is zero, or its `bind_shape_matrix` is missing");
    for (unsigned i = 0; i < bone->mNumWeights; i++) {
        const struct aiVertexWeight *weight = &bone->mWeights[i];
        if (weight->mWeight > 0)
            part->influences[weight->mVertexId * part->width + --counts[weight->mVertexId]] =
                (Influence){(uint32_t)model->bones.count, weight->mWeight};
    }
    array_push(&model->bones, (ModelBone){node, inverse_bind});
    return true;
}

// A vertex that no bone moves goes with the node that shows it.
static void bind_loose_points(Model *model, size_t index) {
    ModelPart *part = &model->parts.items[index];
    size_t node = 0, bone = model->bones.count;
    while (node < model->nodes.count && !shows_part(&model->nodes.items[node], index)) node++;
    for (size_t i = 0; node < model->nodes.count && i < part->mesh->point_count; i++) {
        if (part->influences[i * part->width].weight > 0) continue;
        if (bone == model->bones.count) array_push(&model->bones, (ModelBone){(int)node, AFFINE_IDENTITY});
        part->influences[i * part->width] = (Influence){(uint32_t)bone, 1};
    }
}

static bool read_skin(ModelReading *reading, const struct aiMesh *source, size_t index) {
    ModelPart *part = &reading->model.parts.items[index];
    uint32_t *counts = mem_zeroed(source->mNumVertices, sizeof *counts);
    bool ok = count_influences(reading, source, counts, &part->width);
    if (ok && part->width) {
        part->influences = mem_zeroed(source->mNumVertices * part->width, sizeof(Influence));
        for (unsigned i = 0; ok && i < source->mNumBones; i++) ok = add_bone(reading, source->mBones[i], part, counts);
        bind_loose_points(&reading->model, index);
    }
    free(counts);
    return ok;
}

// Morph targets

static Vec3 vector_of(struct aiVector3D v) { return (Vec3){v.x, v.y, v.z}; }

static Vec3 change_at(const struct aiVector3D *from, const struct aiVector3D *to, size_t index) {
    return from && to ? vec3_sub(vector_of(to[index]), vector_of(from[index])) : (Vec3){0, 0, 0};
}

static bool read_shifts(ModelReading *reading, const struct aiMesh *source, ModelPart *part) {
    for (unsigned i = 0; i < source->mNumAnimMeshes; i++)
        if (source->mAnimMeshes[i]->mNumVertices != source->mNumVertices)
            return model_problem(reading, "a morph target has %u vertices, but its mesh has %u",
                                 source->mAnimMeshes[i]->mNumVertices, source->mNumVertices);
    ARRAY(ModelShift) shifts = {0};
    for (uint32_t morph = 0; morph < source->mNumAnimMeshes; morph++)
        for (uint32_t i = 0; i < source->mNumVertices; i++) {
            Vec3 offset = change_at(source->mVertices, source->mAnimMeshes[morph]->mVertices, i);
            Vec3 normal = change_at(source->mNormals, source->mAnimMeshes[morph]->mNormals, i);
            if (!vec3_is_finite(normal)) normal = (Vec3){0, 0, 0};
            if (vec3_dot(offset, offset) + vec3_dot(normal, normal) != 0)
                array_push(&shifts, (ModelShift){i, morph, to_float3(offset), to_float3(normal)});
        }
    part->shifts = shifts.items;
    part->shift_count = shifts.count;
    return true;
}

// Assimp joins the names of an FBX channel and its shape, which are mostly the same, as in "smile.smile".
static char *morph_name(const struct aiString *name, size_t index) {
    size_t length = name->length, half = length / 2;
    if (length % 2 && name->data[half] == '.' && !strncmp(name->data, name->data + half + 1, half)) length = half;
    return length ? word_string((Word){name->data, length}) : model_numbered_name(index);
}

// The parts of one node are one mesh of the file, split by material, so they have the same morphs.
static void attach_morphs(Model *model, const struct aiMesh *source, size_t part) {
    for (size_t i = 0; source->mNumAnimMeshes && i < model->nodes.count; i++) {
        ModelNode *node = &model->nodes.items[i];
        if (node->morph_count || !shows_part(node, part)) continue;
        node->first_morph = model->morphs.count;
        node->morph_count = source->mNumAnimMeshes;
        for (size_t j = 0; j < node->morph_count; j++) {
            const struct aiAnimMesh *target = source->mAnimMeshes[j];
            // FBX has no method, and Assimp gives each of its targets the weight 1, whatever the file says.
            double weight = source->mMethod ? target->mWeight : 0;
            array_push(&model->morphs, (ModelMorph){morph_name(&target->mName, j), weight});
        }
    }
}

// Animations

// Borrowed until the next is added.
static Track *add_track(ModelClip *clip, ModelChannel channel, size_t width, size_t count) {
    channel.track = (Track){.width = (int)width,
                            .count = count,
                            .times = mem_alloc(count, sizeof(double)),
                            .values = mem_zeroed(count * width, sizeof(float))};
    array_push(&clip->channels, channel);
    return &array_last(&clip->channels).track;
}

static void add_vectors(ModelClip *clip, ModelChannel channel, const struct aiVectorKey *keys, size_t count,
                        double rate) {
    if (!count) return;
    Track *track = add_track(clip, channel, 3, count);
    for (size_t i = 0; i < count; i++) {
        track->times[i] = keys[i].mTime / rate;
        memcpy(&track->values[3 * i], &keys[i].mValue, 3 * sizeof(float));
    }
}

static void add_node_channels(const Model *model, ModelClip *clip, const struct aiNodeAnim *source, double rate) {
    int node = find_node(model, source->mNodeName.data, source->mNodeName.length);
    if (node == MODEL_NONE) return;
    add_vectors(clip, (ModelChannel){node, .part = TRACK_TRANSLATE}, source->mPositionKeys, source->mNumPositionKeys,
                rate);
    add_vectors(clip, (ModelChannel){node, .part = TRACK_SCALE}, source->mScalingKeys, source->mNumScalingKeys, rate);
    if (!source->mNumRotationKeys) return;
    Track *track = add_track(clip, (ModelChannel){node, .part = TRACK_ROTATE}, 4, source->mNumRotationKeys);
    for (size_t i = 0; i < track->count; i++) {
        track->times[i] = source->mRotationKeys[i].mTime / rate;
        memcpy(&track->values[4 * i], &source->mRotationKeys[i].mValue, 4 * sizeof(float));
    }
}

// A key names only the morphs that have one at its time, so each runs straight between its own keys.
static void fill_weights(Track *track, const struct aiMeshMorphAnim *source, size_t morph, double rest) {
    size_t width = (size_t)track->width, filled = 0;
    float *values = track->values + morph;
    for (size_t key = 0; key < track->count; key++)
        for (unsigned i = 0; i < source->mKeys[key].mNumValuesAndWeights; i++) {
            if (source->mKeys[key].mValues[i] != morph) continue;
            double weight = source->mKeys[key].mWeights[i], start = track->times[filled ? filled - 1 : key];
            for (double span = track->times[key] - start; filled <= key; filled++)
                values[filled * width] =
                    (float)(span > 0 ? rest + (weight - rest) * (track->times[filled] - start) / span : weight);
            rest = weight;
        }
    for (; filled < track->count; filled++) values[filled * width] = (float)rest;
}

// The channel has its node's name, to which FBX adds "*" and a number.
static void add_morph_channel(const Model *model, ModelClip *clip, const struct aiMeshMorphAnim *source, double rate) {
    const char *name = source->mName.data, *star = strrchr(name, '*');
    int index = find_node(model, name, star ? (size_t)(star - name) : source->mName.length);
    if (index == MODEL_NONE || !source->mNumKeys || !model->nodes.items[index].morph_count) return;
    const ModelNode *node = &model->nodes.items[index];
    Track *track = add_track(clip, (ModelChannel){index, .is_weights = true}, node->morph_count, source->mNumKeys);
    for (size_t i = 0; i < track->count; i++) track->times[i] = source->mKeys[i].mTime / rate;
    for (size_t i = 0; i < node->morph_count; i++)
        fill_weights(track, source, i, model->morphs.items[node->first_morph + i].weight);
}

static void add_clip(Model *model, const struct aiAnimation *source) {
    double rate = source->mTicksPerSecond > 0 ? source->mTicksPerSecond : USUAL_TICKS_PER_SECOND;
    ModelClip clip = {.name =
                          source->mName.length ? word_string((Word){source->mName.data, source->mName.length}) : NULL};
    for (unsigned i = 0; i < source->mNumChannels; i++) add_node_channels(model, &clip, source->mChannels[i], rate);
    for (unsigned i = 0; i < source->mNumMorphMeshChannels; i++)
        add_morph_channel(model, &clip, source->mMorphMeshChannels[i], rate);
    array_push(&model->clips, clip);
}

bool assimp_read_rig(ModelReading *reading, const struct aiScene *scene, const int *parts) {
    Model *model = &reading->model;
    for (unsigned i = 0; i < scene->mNumMeshes; i++) {
        if (parts[i] == MODEL_NONE) continue;
        size_t part = (size_t)parts[i];
        if (!read_skin(reading, scene->mMeshes[i], part) ||
            !read_shifts(reading, scene->mMeshes[i], &model->parts.items[part]))
            return false;
        attach_morphs(model, scene->mMeshes[i], part);
    }
    for (unsigned i = 0; i < scene->mNumAnimations; i++) add_clip(model, scene->mAnimations[i]);
    return true;
}
