#define KERNELS kernels_portable
#include "runtime/signal/kernels.inc"
