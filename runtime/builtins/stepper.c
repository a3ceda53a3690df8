#include "runtime/builtins/stepper.h"

#include "runtime/stage/studio.h"

#include <fenv.h>

enum {
    MOST_ROOM = 1024,
    LEAST_ROOM = 16,
    MOST_VALUES = 1 << 20, // in the recent states, and again in the checkpoints, unless that leaves too little room
};

static void moment_clear(Vm *vm, Moment *moment) {
    value_release(vm, moment->state);
    array_free(&moment->components);
    *moment = (Moment){.step = SIZE_MAX};
}

static void forget_recent(Stepper *stepper) {
    while (stepper->recent.count) moment_clear(stepper->vm, &stepper->recent.items[--stepper->recent.count]);
}

static void thin_checkpoints(Stepper *stepper) {
    Value *states = stepper->checkpoints.items;
    for (size_t i = 0; i < stepper->checkpoints.count; i++) {
        if (i % 2)
            value_release(stepper->vm, states[i]);
        else
            states[i / 2] = states[i];
    }
    stepper->checkpoints.count = (stepper->checkpoints.count + 1) / 2;
    stepper->spacing *= 2;
}

static Moment *find_recent(const Stepper *stepper, size_t step) {
    size_t place = step % stepper->room;
    bool is_kept = place < stepper->recent.count && stepper->recent.items[place].step == step;
    return is_kept ? &stepper->recent.items[place] : NULL;
}

// Takes the state.
static Moment *keep_recent(Stepper *stepper, size_t step, Value state) {
    size_t place = step % stepper->room;
    while (stepper->recent.count <= place) array_push(&stepper->recent, (Moment){.step = SIZE_MAX});
    Moment *moment = &stepper->recent.items[place];
    moment_clear(stepper->vm, moment);
    *moment = (Moment){.step = step, .state = state};
    return moment;
}

// Takes the state, even if it is refused.
static Moment *admit(Stepper *stepper, size_t step, Value state) {
    size_t weight;
    if (!state_check(stepper->vm, state, stepper->span, &weight)) {
        value_release(stepper->vm, state);
        return NULL;
    }
    for (; stepper->room > LEAST_ROOM && weight > MOST_VALUES / stepper->room; stepper->room /= 2)
        forget_recent(stepper);
    if (step == stepper->checkpoints.count * stepper->spacing) array_push(&stepper->checkpoints, value_retain(state));
    while (stepper->checkpoints.count > stepper->room) thin_checkpoints(stepper);
    return keep_recent(stepper, step, state);
}

bool stepper_init(Stepper *stepper, Vm *vm, Value state, Value function, double rate) {
    *stepper = (Stepper){.vm = vm, .rate = rate, .span = vm_span(vm), .room = MOST_ROOM, .spacing = 1};
    if (!admit(stepper, 0, value_retain(state))) return false;
    stepper->function = value_retain(function);
    return true;
}

void stepper_free(Stepper *stepper) {
    forget_recent(stepper);
    array_free(&stepper->recent);
    for (size_t i = 0; i < stepper->checkpoints.count; i++) value_release(stepper->vm, stepper->checkpoints.items[i]);
    array_free(&stepper->checkpoints);
    value_release(stepper->vm, stepper->function);
}

bool stepper_steps(const Stepper *stepper, double time, double *steps) {
    Vm *vm = stepper->vm;
    Span span = vm_span(vm).start ? vm_span(vm) : stepper->span;
    if (stepper->is_running) return vm_error_at(vm, span, "the step of a simulation cannot ask for its own state");
    if (isnan(time)) return vm_error_at(vm, span, "the time of a simulation is not a number (NaN)");
    double exact = fmax(time * stepper->rate, 0);
    *steps = fabs(exact - round(exact)) < 1e-9 ? round(exact) : exact;
    if (!limit_check(vm->host.limits, LIMIT_SIMULATION, ceil(*steps), vm->host.diags, span)) return false;
    return *steps < 0x1p53 || vm_error_at(vm, span, "a simulation cannot reach %g s", time);
}

static Moment *advance(Stepper *stepper, const Moment *from) {
    size_t step = from->step;
    double time = (double)step / stepper->rate;
    Value args[] = {from->state, value_number(time), value_number(1 / stepper->rate)}, state;
    bool ok = vm_call_aside(stepper->vm, stepper->span, stepper->function, args, COUNT_OF(args), &state);
    Moment *next = ok ? admit(stepper, step + 1, state) : NULL;
    Diags *diags = stepper->vm->host.diags;
    if (!next && diags->list.count) diag_note(diags, stepper->span, "in the step from %.6g s of this simulation", time);
    return next;
}

// The last that is kept, at or before a step.
static Moment *find_start(Stepper *stepper, size_t step) {
    size_t index = step / stepper->spacing;
    if (index >= stepper->checkpoints.count) index = stepper->checkpoints.count - 1;
    size_t first = index * stepper->spacing;
    for (size_t back = 0; back <= step - first && back < MOST_ROOM; back++) {
        Moment *moment = find_recent(stepper, step - back);
        if (moment) return moment;
    }
    return keep_recent(stepper, first, value_retain(stepper->checkpoints.items[index]));
}

static Moment *reach(Stepper *stepper, size_t step) {
    Moment *moment = find_start(stepper, step);
    if (moment->step == step) return moment;
    // A pool's threads flush denormals, and the states must not depend on who asks first.
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    // The step may ask about shapes in the middle of a walk, which still needs its assets.
    Studio *studio = stepper->vm->host.studio;
    if (studio) studio->per_frame_calls++;
    stepper->is_running = true;
    while (moment && moment->step < step) moment = advance(stepper, moment);
    stepper->is_running = false;
    if (studio) studio->per_frame_calls--;
    fesetenv(&environment);
    return moment;
}

const Value *stepper_state(Stepper *stepper, size_t step) {
    const Moment *moment = reach(stepper, step);
    return moment ? &moment->state : NULL;
}

const Components *stepper_components(Stepper *stepper, size_t step) {
    Moment *moment = reach(stepper, step);
    if (!moment) return NULL;
    if (moment->components.count ||
        state_flatten(stepper->vm, stepper->checkpoints.items[0], moment->state, stepper->span, &moment->components))
        return &moment->components;
    moment->components.count = 0;
    diag_note(stepper->vm->host.diags, stepper->span, "at %.6g s of this simulation", (double)step / stepper->rate);
    return NULL;
}
