// The sRGB transfer function of IEC 61966-2-1.
#pragma once

#include <math.h>

// The linear light for an encoded level, where 1 is white.
static inline double srgb_to_linear(double encoded) {
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

static inline double srgb_from_linear(double light) {
    return light <= 0.0031308 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
}
