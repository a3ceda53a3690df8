// Runs the step function of `simulate`, and gives the state after any number of steps, asked for in any order.
//
// It keeps the latest states, and checkpoints at even spaces from the first. There is room for fewer of each as states
// get larger, and the spaces double when the checkpoints fill their room, so memory is bounded. Going forwards runs
// each step once. Any thread may use it while it has the graph to itself.
#pragma once

#include "runtime/builtins/states.h"

typedef struct {
    size_t step; // SIZE_MAX if there is none here
    Value state;
    Components components; // empty until they are asked for
} Moment;

typedef struct {
    Vm *vm;
    Value function;
    double rate; // steps a second
    Span span;   // of the call of `simulate`
    size_t room, spacing;
    ARRAY(Moment) recent;     // each at its step modulo `room`
    ARRAY(Value) checkpoints; // the first is the state that it started with
    bool is_running;
} Stepper;

// The functions that give false or NULL have recorded an error. After stepper_init fails there is nothing to free.
bool stepper_init(Stepper *stepper, Vm *vm, Value state, Value function, double rate);
void stepper_free(Stepper *stepper);

// The steps, whole or not, that lead up to a time. An error for NaN, past the limit, or from inside the step.
bool stepper_steps(const Stepper *stepper, double time, double *steps);
// Both lend what they give until the next call. The components are in the order of the first state.
const Value *stepper_state(Stepper *stepper, size_t step);
const Components *stepper_components(Stepper *stepper, size_t step);
