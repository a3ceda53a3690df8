// Time is cut into steps, blocks of steps, and epochs of blocks. The state at the start of each block that has been
// reached is kept as a checkpoint, and a few blocks are kept whole. An epoch does not start from the end of the one
// before, but from a run-up that is long enough for the difference to be lost in rounding.
#include "runtime/signal/follower.h"

#include "lang/base/array.h"
#include "lang/base/hash.h"
#include "lang/base/map.h"
#include "runtime/signal/algebra.h"
#include "runtime/signal/reentry.h"
#include "runtime/signal/replica.h"
#include "runtime/system/thread.h"

enum {
    STEPS_PER_SECOND = 1024,
    BLOCK_STEPS = 128,
    BLOCKS_PER_SECOND = STEPS_PER_SECOND / BLOCK_STEPS,
    LEAST_EPOCH_BLOCKS = 64 * BLOCKS_PER_SECOND,
    MOST_RUN_UP_BLOCKS = 3600 * BLOCKS_PER_SECOND,
    MOST_CHECKPOINTS = 4 * MOST_RUN_UP_BLOCKS,
    FEW_BLOCKS = 4,     // enough for one time after another
    MANY_BLOCKS = 4096, // for times that vary over a surface
};
static const double DECAYS_TO_FORGET = 40;
static const double LATEST_TIME = 1e12;
// Anything smaller counts as 0, so that it does not matter whether a thread flushes denormals.
static const double NEGLIGIBLE = 1e-100;

typedef struct {
    double position[FOLLOWER_ROTATION_WIDTH];
    double velocity[3]; // of a rotation, in degrees a second
} State;

typedef struct {
    State state;
    double target[FOLLOWER_ROTATION_WIDTH];
} Knot;

typedef struct {
    uint64_t number;
    Knot knots[BLOCK_STEPS + 1];
} Block;

typedef struct {
    size_t references; // counted on the graph's thread
    size_t depth;
    Spring spring;
    SpringStep whole_step;
    int width;
    uint64_t run_up_blocks, epoch_blocks;

    Graph *graph; // NULL unless the target calls an extern, which may need it
    Mutex lock;   // guards the rest. Springs lock those that they follow, which never form a cycle.
    Replica *target;
    ARRAY(State) checkpoints;
    Map checkpoint_of_block;
    Block **blocks; // each is at its number modulo the capacity
    size_t block_capacity;
} Follower;

static bool is_rotation(const Follower *follower) { return follower->width == FOLLOWER_ROTATION_WIDTH; }
static double unless_negligible(double x) { return fabs(x) < NEGLIGIBLE ? 0 : x; }
static SQuat quat_of(const double q[4]) { return (SQuat){scalar(q[0]), scalar(q[1]), scalar(q[2]), scalar(q[3])}; }

// The way from one position to another: for rotations, an axis times degrees. Plain Scalars need no graph.
static void find_gap(const Follower *follower, const double *from, const double *to, double gap[3]) {
    if (!is_rotation(follower)) {
        for (int i = 0; i < 3; i++) gap[i] = to[i] - from[i];
        return;
    }
    SVec3 axis;
    Scalar angle, parts[3];
    squat_to_axis_angle(NULL, squat_mul(NULL, quat_of(to), squat_conjugate(NULL, quat_of(from))), &axis, &angle);
    svec3_store(svec3_scale(NULL, axis, angle), parts);
    for (int i = 0; i < 3; i++) gap[i] = parts[i].number;
}

static void move_by(const Follower *follower, double *position, const double move[3]) {
    if (!is_rotation(follower)) {
        for (int i = 0; i < 3; i++) position[i] = unless_negligible(position[i] + move[i]);
        return;
    }
    SVec3 axis = svec3(move[0], move[1], move[2]);
    SQuat turn = squat_axis_angle(NULL, axis, svec3_length(NULL, axis));
    Scalar parts[4];
    squat_store(squat_normalize(NULL, squat_mul(NULL, turn, quat_of(position))), parts);
    for (int i = 0; i < 4; i++) position[i] = unless_negligible(parts[i].number);
}

// The state after all or part of the step from a knot to the next.
static State advance(const Follower *follower, const Knot *knot, const SpringStep *step) {
    State state = knot->state;
    double gap[3], next_gap[3], move[3];
    find_gap(follower, state.position, knot[0].target, gap);
    find_gap(follower, state.position, knot[1].target, next_gap);
    for (int i = 0; i < 3; i++) {
        double speed = (next_gap[i] - gap[i]) * STEPS_PER_SECOND, velocity = state.velocity[i], after[2];
        for (int k = 0; k < 2; k++)
            after[k] = step->per_gap[k] * gap[i] + step->per_velocity[k] * velocity + step->per_anchor_speed[k] * speed;
        move[i] = after[0];
        state.velocity[i] = unless_negligible(after[1]);
    }
    move_by(follower, state.position, move);
    return state;
}

static void read_target(Follower *follower, uint64_t step, double target[FOLLOWER_ROTATION_WIDTH]) {
    memset(target, 0, FOLLOWER_ROTATION_WIDTH * sizeof *target);
    replica_at(follower->target, (double)step / STEPS_PER_SECOND, target);
}

// Fills in a block from its first state, and gives its last.
static State run_block(Follower *follower, uint64_t number, State first, Block *block) {
    Knot *knots = block->knots;
    block->number = number;
    knots[0].state = first;
    for (size_t i = 0; i <= BLOCK_STEPS; i++) read_target(follower, number * BLOCK_STEPS + i, knots[i].target);
    for (size_t i = 0; i < BLOCK_STEPS; i++) knots[i + 1].state = advance(follower, &knots[i], &follower->whole_step);
    return knots[BLOCK_STEPS].state;
}

static State start_epoch(Follower *follower, uint64_t first_block, Block *scratch) {
    uint64_t from = first_block ? first_block - follower->run_up_blocks : 0;
    State state = {0};
    read_target(follower, from * BLOCK_STEPS, state.position);
    for (; from < first_block; from++) state = run_block(follower, from, state, scratch);
    return state;
}

static void add_checkpoint(Follower *follower, uint64_t number, State state) {
    if (map_find(&follower->checkpoint_of_block, number)) return;
    map_insert(&follower->checkpoint_of_block, number)->number = follower->checkpoints.count;
    array_push(&follower->checkpoints, state);
}

// Runs up to a block and through it, from the nearest checkpoint in its epoch.
static void fill_block(Follower *follower, uint64_t number, Block *block) {
    if (follower->checkpoints.count > MOST_CHECKPOINTS) {
        follower->checkpoints.count = 0;
        map_free(&follower->checkpoint_of_block);
    }
    uint64_t first = number - number % follower->epoch_blocks, from = number;
    while (from > first && !map_find(&follower->checkpoint_of_block, from)) from--;
    const MapEntry *kept = map_find(&follower->checkpoint_of_block, from);
    State state = kept ? follower->checkpoints.items[kept->number] : start_epoch(follower, first, block);
    add_checkpoint(follower, from, state);
    for (; from <= number; from++) {
        state = run_block(follower, from, state, block);
        if ((from + 1) % follower->epoch_blocks) add_checkpoint(follower, from + 1, state);
    }
}

static void free_blocks(Follower *follower) {
    for (size_t i = 0; i < follower->block_capacity; i++) free(follower->blocks[i]);
    free((void *)follower->blocks);
}

static void reserve_blocks(Follower *follower, size_t capacity) {
    if (follower->block_capacity >= capacity) return;
    free_blocks(follower);
    follower->blocks = (Block **)mem_zeroed(capacity, sizeof(Block *));
    follower->block_capacity = capacity;
}

static const Block *block_at(Follower *follower, uint64_t number) {
    Block **slot = &follower->blocks[number % follower->block_capacity];
    if (*slot && (*slot)->number == number) return *slot;
    if (!*slot) *slot = mem_alloc(1, sizeof(Block));
    fill_block(follower, number, *slot);
    return *slot;
}

static State state_at(Follower *follower, double time) {
    if (isnan(time)) return (State){.position = {NAN, NAN, NAN, NAN}};
    double steps = fmin(fmax(time, 0), LATEST_TIME) * STEPS_PER_SECOND;
    uint64_t whole = (uint64_t)steps;
    SpringStep rest = spring_step(follower->spring, (steps - (double)whole) / STEPS_PER_SECOND);
    return advance(follower, &block_at(follower, whole / BLOCK_STEPS)->knots[whole % BLOCK_STEPS], &rest);
}

// The graph comes first: a thread that has it may be running a function that reads this spring.
static void lock(Follower *follower) {
    if (follower->graph) graph_lock(follower->graph);
    mutex_lock(&follower->lock);
}

static void unlock(Follower *follower) {
    mutex_unlock(&follower->lock);
    if (follower->graph) graph_unlock(follower->graph);
}

static void follow_plain(void *data, const double *arguments, double *results) {
    Follower *follower = data;
    lock(follower);
    reserve_blocks(follower, FEW_BLOCKS);
    State state = state_at(follower, arguments[0]);
    unlock(follower);
    memcpy(results, state.position, (size_t)follower->width * sizeof *results);
}

static void follow_batch(void *data, size_t count, const float *const *arguments, float *const *results) {
    Follower *follower = data;
    lock(follower);
    reserve_blocks(follower, MANY_BLOCKS);
    for (size_t i = 0; i < count; i++) {
        State state = state_at(follower, arguments[0][i]);
        for (int k = 0; k < follower->width; k++) results[k][i] = (float)state.position[k];
    }
    unlock(follower);
}

static void follower_retain(void *data) { ((Follower *)data)->references++; }

static void follower_release(void *data) {
    Follower *follower = data;
    if (--follower->references) return;
    free_blocks(follower);
    map_free(&follower->checkpoint_of_block);
    array_free(&follower->checkpoints);
    replica_destroy(follower->target);
    mutex_destroy(&follower->lock);
    free(follower);
}

static const ExternClass follower_class = {"spring", follow_plain, follow_batch, follower_retain, follower_release};

static size_t deepest_spring(const Replica *replica) {
    size_t depth = 0;
    for (size_t i = 0; replica_extern(replica, i); i++) {
        const Extern *function = replica_extern(replica, i);
        const Follower *inner = function->data;
        if (function->class == &follower_class && inner->depth > depth) depth = inner->depth;
    }
    return depth;
}

static Follower *follower_create(Spring spring, const Scalar *target, int width) {
    double memory = ceil(DECAYS_TO_FORGET * spring_decay_time(spring) * BLOCKS_PER_SECOND);
    uint64_t run_up = (uint64_t)fmin(memory, MOST_RUN_UP_BLOCKS);
    Follower *follower = mem_alloc(1, sizeof *follower);
    *follower = (Follower){.references = 1,
                           .spring = spring,
                           .whole_step = spring_step(spring, 1.0 / STEPS_PER_SECOND),
                           .width = width,
                           .run_up_blocks = run_up,
                           .epoch_blocks = run_up > LEAST_EPOCH_BLOCKS ? run_up : LEAST_EPOCH_BLOCKS,
                           .target = replica_create(target, (size_t)width)};
    follower->depth = 1 + deepest_spring(follower->target);
    mutex_init(&follower->lock);
    return follower;
}

size_t s_follow(Graph *graph, Spring spring, const Scalar *target, int width, Scalar *out) {
    Follower *follower = follower_create(spring, target, width);
    if (replica_extern(follower->target, 0)) follower->graph = graph;
    Extern function = {.class = &follower_class,
                       .data = follower,
                       .digest = hash_bytes(replica_digest(follower->target), &spring, sizeof spring),
                       .argument_count = 1,
                       .result_count = width};
    s_extern(graph, &function, (Scalar[]){s_input(graph, INPUT_TIME, 0)}, out);
    size_t depth = follower->depth;
    follower_release(follower);
    return depth;
}
