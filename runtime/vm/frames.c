// The stack of calls, and the segments that hold their registers.
#include "runtime/vm/interpreter.h"

enum { SEGMENT_REGISTERS = 2048 };

static Segment *segment_create(Interpreter *interpreter, size_t least, Segment *next) {
    size_t count = least > SEGMENT_REGISTERS ? least : SEGMENT_REGISTERS;
    size_t bytes = sizeof(Segment) + count * sizeof(Value);
    Segment *segment = mem_zeroed(1, bytes);
    segment->end = segment->registers + count;
    segment->next = next;
    interpreter->work_bytes += bytes;
    return segment;
}

void frames_create(Interpreter *interpreter) {
    Segment *segment = segment_create(interpreter, 0, NULL);
    interpreter->root_frame = (Frame){.registers = segment->registers, .top = segment->registers, .segment = segment};
    interpreter->frame = &interpreter->root_frame;
}

void frames_destroy(Interpreter *interpreter) {
    for (Frame *frame = interpreter->root_frame.callee, *next; frame; frame = next) {
        next = frame->callee;
        free(frame);
    }
    for (Segment *segment = interpreter->root_frame.segment, *next; segment; segment = next) {
        next = segment->next;
        free(segment);
    }
}

// The number of calls is checked only here, when it first reaches each height.
static bool add_frame(Vm *vm, Frame *caller) {
    Interpreter *interpreter = vm->interpreter;
    if (interpreter->frame_count > vm->host.limits->most[LIMIT_CALLS]) return error_too_many_calls(vm);
    interpreter->frame_count++;
    interpreter->work_bytes += sizeof(Frame);
    caller->callee = mem_zeroed(1, sizeof(Frame));
    caller->callee->caller = caller;
    return true;
}

Frame *frame_push_slowly(Vm *vm, const Closure *closure, Value *base, size_t filled, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    Frame *caller = interpreter->frame;
    if (!guard_step(vm) || (!caller->callee && !add_frame(vm, caller))) return NULL;

    Segment *segment = caller->segment;
    ptrdiff_t count = closure->routine->register_count;
    if (segment->end - base < count) {
        if (!segment->next || segment->next->end - segment->next->registers < count) {
            if (!guard_memory(vm)) return NULL;
            segment->next = segment_create(interpreter, (size_t)count, segment->next);
        }
        segment = segment->next;
        for (size_t i = 0; i < filled; i++) segment->registers[i] = value_retain(base[i]);
        base = segment->registers;
    }
    Frame *frame = caller->callee;
    frame_fill(frame, closure, segment, base, result);
    return interpreter->frame = frame;
}

void frames_unwind(Vm *vm, const Frame *kept) {
    Interpreter *interpreter = vm->interpreter;
    for (Frame *frame; (frame = interpreter->frame) != kept; interpreter->frame = frame->caller) {
        frame_release_registers(vm, frame);
        frame->awaited = NULL;
    }
}
