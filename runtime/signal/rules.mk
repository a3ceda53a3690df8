# The tape kernels are built once for each instruction set, and run.c chooses among them.
KERNEL_OBJECT = $(BUILD)/runtime/signal/kernels_$(1).o
# Sanitizers keep loops from vectorising, and are very slow to compile them once they are unrolled.
KERNEL_OPTIMISATION := $(if $(findstring -fsanitize,$(CFLAGS)),-O0,-O3)
# By default clang will not unroll the sixteen corners of four-dimensional noise.
KERNEL_OPTIMISATION += $(if $(findstring clang,$(shell $(CC) --version 2>/dev/null)),-mllvm -unroll-threshold=1000)

$(foreach set,portable avx2 avx512,$(call KERNEL_OBJECT,$(set))): ALL_CFLAGS += $(KERNEL_OPTIMISATION)
ifneq ($(filter x86_64-% amd64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
$(call KERNEL_OBJECT,avx2): ALL_CFLAGS += -mavx2
$(call KERNEL_OBJECT,avx512): ALL_CFLAGS += -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512
endif
