#include "runtime/stage/model_rig.h"

#include "lang/base/suggest.h"
#include "lang/base/utf8.h"
#include "runtime/vm/collections.h"

#include <string.h>

enum { MOST_LISTED_NAMES = 12 };

static void destroy(Vm *vm, Opaque *opaque) {
    (void)vm;
    ModelRig *rig = (ModelRig *)opaque;
    for (size_t i = 0; i < rig->model.parts.count; i++) weights_destroy(rig->weights[i]);
    for (size_t i = 0; i < rig->model.clips.count; i++) movement_release(rig->clips[i]);
    free(rig->weights);
    free(rig->clips);
    skeleton_release(rig->nodes);
    skeleton_release(rig->skeleton);
    model_free(&rig->model);
}

static const OpaqueClass rig_class = {.name = "model", .destroy = destroy};

// Strings are UTF-8, and the names in a file need not be.
static void mend_name(char **name) {
    if (!*name || !**name) return;
    Text valid = {0};
    Utf8Char next;
    for (const char *at = *name; *at; at += next.length) {
        next = utf8_decode(at);
        utf8_append(&valid, next.code);
    }
    free(*name);
    *name = text_take(&valid);
}

static Skeleton *skeleton_of_nodes(const Model *model) {
    Skeleton *skeleton = skeleton_create();
    for (size_t i = 0; i < model->nodes.count; i++) {
        const ModelNode *node = &model->nodes.items[i];
        Text name = {0};
        text_add(&name, node->name ? node->name : "node");
        if (!node->name) text_format(&name, "_%zu", i);
        while (skeleton_find(skeleton, text_chars(&name)) != NO_JOINT) text_format(&name, "_%zu", i);
        skeleton_add(skeleton, text_chars(&name), node->parent,
                     node->has_trs ? node->trs : trs_from_affine(&node->transform));
        text_free(&name);
    }
    return skeleton;
}

// For free(): whether each node belongs in the skeleton. All do, if none is a bone or is animated.
static bool *mark_joints(const Model *model) {
    bool *marks = mem_zeroed(model->nodes.count, sizeof *marks), has_any = false;
    for (size_t i = 0; i < model->bones.count; i++) marks[model->bones.items[i].node] = true;
    for (size_t i = 0; i < model->clips.count; i++)
        for (size_t j = 0; j < model->clips.items[i].channels.count; j++) {
            const ModelChannel *channel = &model->clips.items[i].channels.items[j];
            marks[channel->node] |= !channel->is_weights;
        }
    for (size_t i = 0; i < model->nodes.count; i++) {
        const ModelNode *node = &model->nodes.items[i];
        marks[i] |= node->parent != MODEL_NONE && marks[node->parent] && !node->part_count;
        has_any |= marks[i];
    }
    for (size_t i = model->nodes.count; i-- > 0;) {
        marks[i] |= !has_any;
        if (model->nodes.items[i].parent != MODEL_NONE) marks[model->nodes.items[i].parent] |= marks[i];
    }
    return marks;
}

static Skeleton *skeleton_of_joints(const Model *model, const Skeleton *nodes) {
    Skeleton *skeleton = skeleton_create();
    bool *marks = mark_joints(model);
    for (size_t i = 0; i < nodes->joints.count; i++) {
        const Joint *joint = &nodes->joints.items[i];
        if (!marks[i]) continue;
        int parent =
            joint->parent == NO_JOINT ? NO_JOINT : skeleton_find(skeleton, nodes->joints.items[joint->parent].name);
        skeleton_add(skeleton, joint->name, parent, joint->rest);
    }
    free(marks);
    return skeleton;
}

ModelRig *model_rig_create(Vm *vm, Model *source, uint64_t digest) {
    ModelRig *rig = opaque_create(vm, TYPE_OPAQUE, &rig_class, sizeof *rig);
    Model *model = &rig->model;
    *model = *source;
    *source = (Model){0};
    for (size_t i = 0; i < model->nodes.count; i++) mend_name(&model->nodes.items[i].name);
    for (size_t i = 0; i < model->morphs.count; i++) mend_name(&model->morphs.items[i].name);
    for (size_t i = 0; i < model->clips.count; i++) mend_name(&model->clips.items[i].name);
    rig->digest = digest;
    rig->nodes = skeleton_of_nodes(model);
    rig->skeleton = skeleton_of_joints(model, rig->nodes);
    rig->clips = mem_zeroed(model->clips.count, sizeof(Movement *));
    rig->weights = mem_zeroed(model->parts.count, sizeof(Weights *));
    for (size_t i = 0; i < model->parts.count; i++) {
        ModelPart *part = &model->parts.items[i];
        if (part->influences) rig->weights[i] = weights_create(part->influences, part->mesh->point_count, part->width);
        free(part->influences);
        part->influences = NULL;
    }
    return rig;
}

bool model_rig_deforms(const ModelRig *rig) { return rig->model.bones.count || rig->model.morphs.count; }

// The names that an unknown one might have been. Set `suggestion.word`, and zero the rest.
typedef struct {
    Suggestion suggestion;
    Text list;
    size_t count;
} Names;

static bool names_match(Names *names, const char *name) {
    if (!name) return false;
    suggest_offer(&names->suggestion, name);
    if (names->count < MOST_LISTED_NAMES) text_format(&names->list, "%s\"%.60s\"", names->count ? ", " : "", name);
    if (names->count++ == MOST_LISTED_NAMES) text_add(&names->list, " and more");
    return !strcmp(name, names->suggestion.word);
}

// Frees the names, and records an error unless one was found.
static bool names_settle(Vm *vm, Names *names, bool is_found, const char *what, Span span) {
    if (!is_found) {
        vm_error_at(vm, span, "the file has no %s named \"%s\"%s%s", what, names->suggestion.word,
                    names->count ? "; it has " : "", text_chars(&names->list));
        suggest_hint(&names->suggestion, vm->host.diags);
    }
    text_free(&names->list);
    return is_found;
}

int model_rig_find_clip(Vm *vm, const ModelRig *rig, Value clip, Span span) {
    size_t count = rig->model.clips.count;
    if (clip.type == TYPE_STRING) {
        Names names = {.suggestion.word = clip.string->chars};
        size_t i = 0;
        while (i < count && !names_match(&names, rig->model.clips.items[i].name)) i++;
        return names_settle(vm, &names, i < count, "clip", span) ? (int)i : MODEL_NONE;
    }
    double index = clip.type == TYPE_NUMBER ? clip.number : 0;
    if (index >= 0 && index < (double)count && index == floor(index)) return (int)index;
    if (count)
        vm_error_at(vm, span, "there is no clip %g: the file's are numbered 0 to %zu", index, count - 1);
    else
        vm_error_at(vm, span, "the file has no clips");
    return MODEL_NONE;
}

Movement *model_rig_clip(ModelRig *rig, int index) {
    if (rig->clips[index]) return rig->clips[index];
    Movement *clip = rig->clips[index] = clip_create(rig->skeleton);
    const ModelClip *source = &rig->model.clips.items[index];
    double end = 0;
    for (size_t i = 0; i < source->channels.count; i++) {
        const ModelChannel *channel = &source->channels.items[i];
        Track track = channel->track;
        end = fmax(end, track.times[track.count - 1]);
        if (channel->is_weights) continue;
        track.times = mem_copy(track.times, track.count, sizeof *track.times);
        track.values = mem_copy(track.values, model_track_floats(&track), sizeof *track.values);
        clip_add(clip, rig->nodes->joints.items[channel->node].name, channel->part, track);
    }
    clip->duration = end;
    return clip;
}

bool model_rig_check_morphs(Vm *vm, const ModelRig *rig, Value morphs, Span span) {
    for (size_t i = 0; morphs.type == TYPE_RECORD && i < record_count(morphs.record); i++) {
        Names names = {.suggestion.word = record_name(morphs.record, i)->chars};
        bool is_found = false;
        for (size_t j = 0; !is_found && j < rig->model.morphs.count; j++)
            is_found = names_match(&names, rig->model.morphs.items[j].name);
        if (!names_settle(vm, &names, is_found, "morph", span)) return false;
        Value weight = record_value(morphs.record, i);
        if (value_type(weight) != TYPE_NUMBER || (value_inputs(weight) & ~READS(TIME)) ||
            (weight.type == TYPE_NUMBER && !isfinite(weight.number)))
            return vm_error_at(vm, span, "the weight of \"%s\" must be a number, which can vary only with time",
                               names.suggestion.word);
    }
    return true;
}
