// What the VM promises its host: signatures that parse, calls from C, and a clean state after an error.
#include "runtime/builtins/builtins.h"
#include "runtime/scene/kinds.h"
#include "runtime/vm/signature.h"
#include "runtime/vm/vm.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    Sources sources;
    Diags diags;
    Limits limits;
    volatile sig_atomic_t interrupted;
    Vm *vm;
} Fixture;

static const Source *load_empty_file(void *context, const Source *importer, const char *name, Span span) {
    (void)importer, (void)span;
    return sources_add(&((Fixture *)context)->sources, name, "", 0, true);
}

static int set_up(void **state) {
    Fixture *fixture = *state = mem_zeroed(1, sizeof *fixture);
    fixture->limits = limits_default();
    fixture->vm = vm_create(&(Host){.sources = &fixture->sources,
                                    .diags = &fixture->diags,
                                    .limits = &fixture->limits,
                                    .builtins = builtin_groups,
                                    .builtin_group_count = builtin_group_count,
                                    .nodes = &scene_nodes,
                                    .interrupted = &fixture->interrupted,
                                    .context = fixture,
                                    .load = load_empty_file});
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    vm_destroy(fixture->vm);
    diags_free(&fixture->diags);
    sources_free(&fixture->sources);
    free(fixture);
    return 0;
}

static Value evaluate(Fixture *fixture, const char *text) {
    Value value;
    assert_true(vm_eval(fixture->vm, sources_add(&fixture->sources, "test", text, strlen(text), false), &value));
    return value;
}

static void every_builtin_has_a_well_formed_signature(void **state) {
    Vm *vm = ((Fixture *)*state)->vm;
    for (size_t group = 0; group < builtin_group_count; group++) {
        for (size_t i = 0; i < builtin_groups[group]->count; i++) {
            const Builtin *row = &builtin_groups[group]->rows[i];
            if (row->signature[0] != '(') continue;
            Signature signature;
            if (!signature_parse(vm, row->signature, &signature)) fail_msg("%s%s", row->name, row->signature);
            signature_free(vm, &signature);
        }
    }
}

static void a_signature_gives_types_and_defaults(void **state) {
    Vm *vm = ((Fixture *)*state)->vm;
    const char *text = "(n: plain number, m: motion, up: vec2|vec3 = (0, -1), uv: vec2 = @uv, **rest: any) -> nil";
    Signature signature;
    assert_true(signature_parse(vm, text, &signature));
    const Admission *admissions = signature.admissions;
    assert_true(signature.count == 4 && signature.gathers_named && !signature.gathers_positional);
    assert_true(signature.parameters[0].is_required && admissions[0].is_plain && admissions[0].types == IS(NUMBER));
    assert_string_equal(admissions[1].class_name, "motion");
    assert_true(admissions[2].fallback.type == TYPE_VEC2 && admissions[2].fallback.vector[1] == -1);
    assert_true(!signature.parameters[3].is_required && admissions[3].fallback_input == INPUT_UV);
    signature_free(vm, &signature);
}

static void an_error_leaves_nothing_behind(void **state) {
    Fixture *fixture = *state;
    Vm *vm = fixture->vm;
    Value result, function = evaluate(fixture, "fn(i) { Group { Box {}, name: \"a\" + \"b\", if time > 1 {"
                                               "  map([time * 2], fn(t) { for k in 0..2 { [Box {}][i * k] } }) } } }");
    size_t bytes = vm->bytes, nodes = graph_size(vm->graph);
    for (int turn = 0; turn < 6; turn++) {
        Value index = value_number(turn % 2);
        bool succeeded = vm_call(vm, function, &index, 1, &result);
        assert_int_equal(succeeded, turn % 2 == 0);
        if (succeeded) value_release(vm, result);
        Span span;
        assert_false(vm_under_signal(vm, &span));
        assert_int_equal(vm->bytes, bytes);
        assert_int_equal(graph_size(vm->graph), nodes);
    }
    assert_int_equal(fixture->diags.error_count, 3);
    value_release(vm, function);
}

static void each_call_from_the_host_has_its_own_steps(void **state) {
    Fixture *fixture = *state;
    fixture->limits.most[LIMIT_STEPS] = 100;
    Value result, function = evaluate(fixture, "fn(n = 90) { for i in 0..n { nil }; n }");
    for (int turn = 0; turn < 5; turn++) assert_true(vm_call(fixture->vm, function, NULL, 0, &result));
    assert_true(result.number == 90);
    Value too_many = value_number(101);
    assert_false(vm_call(fixture->vm, function, &too_many, 1, &result));
    value_release(fixture->vm, function);
}

static void interruption_stops_a_call(void **state) {
    Fixture *fixture = *state;
    Value result, function = evaluate(fixture, "fn() { for i in 0..1e8 { nil }; 1 }");
    fixture->interrupted = 1;
    assert_false(vm_call(fixture->vm, function, NULL, 0, &result));
    assert_string_equal(array_last(&fixture->diags.list).message, "interrupted");
    value_release(fixture->vm, function);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_builtin_has_a_well_formed_signature, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_signature_gives_types_and_defaults, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_error_leaves_nothing_behind, set_up, tear_down),
        cmocka_unit_test_setup_teardown(each_call_from_the_host_has_its_own_steps, set_up, tear_down),
        cmocka_unit_test_setup_teardown(interruption_stops_a_call, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
