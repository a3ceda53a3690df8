// A damped spring in closed form. Pure: allocates nothing and is safe on any thread.
#pragma once

typedef struct {
    double frequency; // undamped, in Hz; > 0
    double damping;   // a ratio, >= 0; 1 is the fastest return that does not oscillate
} Spring;

// What a stretch of time does to a mass whose spring is tied to an anchor that moves at a steady speed. Each pair is
// the factor for the mass's move and that for its velocity at the end.
typedef struct {
    double per_gap[2];          // from the mass to the anchor, at the start
    double per_velocity[2];     // of the mass, at the start
    double per_anchor_speed[2]; // throughout
} SpringStep;

SpringStep spring_step(Spring spring, double seconds);
// The seconds in which a disturbance shrinks by a factor of e; infinite with no damping.
double spring_decay_time(Spring spring);
