#define KERNELS kernels_avx2
#include "runtime/signal/kernels.inc"
