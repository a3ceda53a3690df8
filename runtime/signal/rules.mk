# The tape kernels are built once for each instruction set, and run.c chooses among them.
KERNEL_OBJECT = $(BUILD)/runtime/signal/kernels_$(1).o
VECTORISE := $(if $(findstring -fsanitize,$(CFLAGS)),,-O3)

$(foreach set,portable avx2 avx512,$(call KERNEL_OBJECT,$(set))): ALL_CFLAGS += $(VECTORISE)
ifneq ($(filter x86_64-% amd64-%,$(shell $(CC) -dumpmachine)),)
$(call KERNEL_OBJECT,avx2): ALL_CFLAGS += -mavx2
$(call KERNEL_OBJECT,avx512): ALL_CFLAGS += -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512
endif
