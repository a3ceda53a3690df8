// A Physics node as an asset: its settings, its members, and what their engines keep between frames.
//
// Simulations run in the Physics' own space and on its own clock, whatever is above it. So one lab serves every use of
// the node, and a walk that reaches a member only asks what it looks like at some time.
#pragma once

#include "runtime/stage/walk.h"

// What an engine keeps, such as its History. It is destroyed with the lab, members first.
typedef struct {
    void *state;
    void (*destroy)(Vm *vm, void *state);
} LabSlot;

// One use of a node whose kind has TRAIT_MEMBER.
typedef struct {
    const Node *node;
    ARRAY(const Node *) ancestors; // between the Physics and the node, outermost first
    String *name;                  // its own, the innermost ancestor's, that of a Collider's only shape, or NULL
    size_t index;                  // in Lab.members
    bool is_carried;               // an ancestor moves
    LabSlot slot;
} Member;

typedef struct Lab {
    Asset asset;
    Vm *vm;
    Studio *studio;
    const Node *node;
    double rate, start;
    ARRAY(Member) members; // in the script's order, hidden ones too
    LabSlot bodies;        // for the engine that they share
    LabSlot colliders;     // for environs.h
    Map by_path;
    Studio workshop; // has the assets of lab_begin's passes, so that they can go while a frame's are in use
} Lab;

// Made on first use. Hold the asset to keep it past the studio's next trims.
Lab *lab_of(Vm *vm, const Node *physics);

// Step 0 is the state at `start`.
static inline double lab_time(const Lab *lab, size_t step) { return lab->start + (double)step / lab->rate; }
// The steps, with a fraction, that lead to a time: 0 before the start, and always in a studio that holds simulations.
double lab_steps(const Lab *lab, double time);
// False with an error at the Physics if reaching the time takes more steps than the limit.
bool lab_check_time(const Lab *lab, double time);

// Starts a pass at a time of the simulation, and gives the context in the Physics' space. End it with pass_end. Its
// errors tell the time. Solids that it makes last until the second environs_at from then, unless they are held.
Context lab_begin(Lab *lab, Pass *pass, double time);
// The context of a member's parent, from the one that lab_begin gave. Hidden ancestors count.
Context lab_parent(const Context *root, const Member *member);
// As context_enter, but whether the node is hidden or not. False on an error.
bool lab_enter(Context *context, const Node *node);
// Records an error that ends with " at 1.25 s". Always returns false.
bool lab_error(const Lab *lab, double time, Span span, const char *format, ...) PRINTF_LIKE(4);

// Where a walk has met a member.
typedef struct {
    Lab *lab;
    Member *member;
    double time, frame_time; // on the simulation's clock; as in Context
    Affine out;              // from the Physics' space to the one where the walk began
} Meeting;

// `context` is the member's own, as walk_contents has it. False with an error in its pass, as when there is no Physics
// around the node or the time is too far away.
bool lab_meet(const Context *context, const Node *node, Meeting *meeting);
// The same from the parent's context, for a member that is not placed by its own properties.
bool lab_meet_child(const Context *parent, const Node *node, Meeting *meeting);
// Fails a walk, even a sample, after a simulation has recorded its error. Always returns false.
bool lab_fail(Pass *pass);
