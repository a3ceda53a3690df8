// The sRGB transfer function of IEC 61966-2-1.
#pragma once

#include <math.h>

// The linear light for an encoded level, where 1 is white.
static inline double srgb_to_linear(double encoded) {
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}
