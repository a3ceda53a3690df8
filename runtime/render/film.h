// The settings of a picture.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { TONEMAP_NEUTRAL, TONEMAP_FILMIC, TONEMAP_NONE } Tonemap;
typedef enum { FILTER_GAUSSIAN, FILTER_BOX } Filter;
typedef enum { METHOD_PATH, METHOD_WHITTED } Method;

typedef struct {
    int width, height;
    double duration, fps; // a duration of 0 is a still
    int samples;
    int bounces;    // 0 shows only emitters and sky; 1 adds direct light
    float exposure; // stops
    Tonemap tonemap;
    Filter filter;
    float clamp;     // the most that a sample of indirect light may add; 0 is off
    float tolerance; // a pixel stops early when its relative error is below this; 0 is off
    uint32_t seed;
    Method method;
    double shutter; // the share of a frame that it is open for, centred on the frame
    bool denoise;
    bool transparent; // the sky lights the scene, but the camera sees alpha 0 there
    int depth;        // bits a channel in a PNG: 8 or 16
} Film;
