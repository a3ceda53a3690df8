#define KERNELS kernels_avx512
#include "runtime/signal/kernels.inc"
