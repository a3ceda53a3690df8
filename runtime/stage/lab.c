#include "runtime/stage/lab.h"

#include "lang/base/hash.h"

static void empty_slot(Vm *vm, LabSlot *slot) {
    if (slot->state) slot->destroy(vm, slot->state);
}

static void destroy_lab(Vm *vm, Asset *asset) {
    Lab *lab = (Lab *)asset;
    for (size_t i = 0; i < lab->members.count; i++) empty_slot(vm, &lab->members.items[i].slot);
    empty_slot(vm, &lab->bodies);
    empty_slot(vm, &lab->colliders);
    for (size_t i = 0; i < lab->members.count; i++) array_free(&lab->members.items[i].ancestors);
    array_free(&lab->members);
    map_free(&lab->by_path);
    assets_free(&lab->workshop.assets, vm);
    texture_files_free(&lab->workshop.textures);
}

// The nodes on the way down from a Physics, innermost first.
typedef struct Trail {
    const Node *node;
    const struct Trail *outer;
} Trail;

static void note_name(Member *member, const Node *node) {
    if (node_has_common(node, Group_name)) member->name = node_value(node, Group_name).string;
}

static bool has_moving_place(const Node *node) {
    for (PropertyId id = Group_translate; id <= Group_up; id++)
        if (node_has_common(node, id) && value_is_animated(node_value(node, id))) return true;
    return false;
}

static void add_ancestors(Member *member, const Trail *trail) {
    if (!trail) return;
    add_ancestors(member, trail->outer);
    array_push(&member->ancestors, trail->node);
    note_name(member, trail->node);
    member->is_carried |= has_moving_place(trail->node);
}

// A node that one parent lists twice is in the same place twice, and counts once.
static void add_member(Lab *lab, const Node *node, uint64_t path, const Trail *trail) {
    if (map_find(&lab->by_path, path)) return;
    Member member = {.node = node, .index = lab->members.count};
    add_ancestors(&member, trail);
    note_name(&member, node);
    for (const Node *inner = node; node->kind->id == KIND_Collider && !member.name && inner->child_count == 1;)
        note_name(&member, inner = inner->children[0]);
    map_insert(&lab->by_path, path)->number = member.index;
    array_push(&lab->members, member);
}

static void find_members(Lab *lab, const Node *parent, uint64_t path, const Trail *trail) {
    for (uint32_t i = 0; i < parent->child_count; i++) {
        const Node *child = parent->children[i];
        if (child->kind->traits & TRAIT_MEMBER)
            add_member(lab, child, lab_path_to(path, child), trail);
        else if (child->traits & TRAIT_MEMBER)
            find_members(lab, child, lab_path_to(path, child), &(Trail){child, trail});
    }
}

Lab *lab_of(Vm *vm, const Node *physics) {
    Studio *studio = vm->host.studio;
    uint64_t digest = hash_pointer(KIND_Physics, physics);
    Lab *lab = assets_find(&studio->assets, digest);
    if (lab) return lab;
    lab = mem_alloc(1, sizeof *lab);
    *lab = (Lab){.asset = {.destroy = destroy_lab, .source = value_of((Object *)&physics->object)},
                 .vm = vm,
                 .studio = studio,
                 .node = physics,
                 .rate = node_value(physics, Physics_rate).number,
                 .start = node_value(physics, Physics_start).number,
                 .workshop = *studio};
    lab->workshop.assets = (Assets){0};
    lab->workshop.textures = (TextureFiles){0};
    find_members(lab, physics, 0, NULL);
    assets_add(&studio->assets, digest, &lab->asset);
    return lab;
}

double lab_steps(const Lab *lab, double time) {
    double steps = lab->studio->holds_simulations ? 0 : fmax((time - lab->start) * lab->rate, 0);
    return fabs(steps - round(steps)) < 1e-7 ? round(steps) : steps;
}

bool lab_check_time(const Lab *lab, double time) {
    const Host *host = &lab->vm->host;
    return limit_check(host->limits, LIMIT_SIMULATION, ceil(lab_steps(lab, time)), host->diags, lab->node->span);
}

Context lab_begin(Lab *lab, Pass *pass, double time) {
    Context root = pass_begin(pass, lab->vm, time, 0);
    pass->studio = &lab->workshop;
    pass->is_simulating = true;
    if (node_has_common(lab->node, Group_detail)) root.detail = read_number(&root, lab->node, Group_detail);
    return root;
}

bool lab_enter(Context *context, const Node *node) { return context_enter_hidden(context, node); }

Context lab_parent(const Context *root, const Member *member) {
    Context context = *root;
    for (size_t i = 0; i < member->ancestors.count; i++) lab_enter(&context, member->ancestors.items[i]);
    return context;
}

bool lab_error(const Lab *lab, double time, Span span, const char *format, ...) {
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    vm_error_at(lab->vm, span, "%s at %.6g s", message.chars, time);
    text_free(&message);
    return false;
}

bool lab_fail(Pass *pass) {
    pass->failed = true;
    pass->has_slipped = false;
    return false;
}

static bool meet(const Context *context, const Node *node, uint64_t path, Meeting *meeting) {
    const Enclosure *enclosure = &context->enclosure;
    Lab *lab = enclosure->physics ? lab_of(context->pass->vm, enclosure->physics) : NULL;
    const MapEntry *entry = lab ? map_find(&lab->by_path, path) : NULL;
    if (!entry) return pass_error(context->pass, node->span, "`%s` must be inside a `Physics`", node->kind->name);
    if (context->pass->failed || !lab_check_time(lab, enclosure->time)) return lab_fail(context->pass);
    *meeting =
        (Meeting){lab, &lab->members.items[entry->number], enclosure->time, enclosure->frame_time, enclosure->out};
    return true;
}

bool lab_meet(const Context *context, const Node *node, Meeting *meeting) {
    return meet(context, node, context->enclosure.path, meeting);
}

bool lab_meet_child(const Context *parent, const Node *node, Meeting *meeting) {
    return meet(parent, node, lab_path_to(parent->enclosure.path, node), meeting);
}
