// Nearest points and sweeps for the exact forms of obstacles, in the form's own space.
#pragma once

#include "runtime/physics/box_tree.h"
#include "runtime/physics/obstacles.h"

// A place on a surface, as it is at the step's end.
typedef struct {
    Vec3 point, normal;
    Vec3 shift; // how far the change of shape took it during the step
    double distance, share;
} Spot;

// A gap of less than this, in metres, is a touch.
#define TOUCHING_GAP 1e-9
// A ball that would come closer by less than this, in metres, is sliding.
#define LEAST_APPROACH 1e-12

// Its size goes evenly from `before` to `after`.
typedef struct {
    FigureForm form;
    Vec3 before, after;
} ExactForm;

// Through the whole step. Not for a plane.
Bounds exact_form_bounds(const ExactForm *form);
Spot exact_form_nearest(const ExactForm *form, Vec3 point);
// The flight lasts from one share of the step to another. The spot's share is of the flight.
bool exact_form_sweep(const ExactForm *form, const Flight *flight, double start, double end, Spot *spot);
