#include "runtime/cli/preview_values.h"

#include "editors/lsp/document.h"
#include "runtime/signal/reentry.h"
#include "runtime/vm/interpreter.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_CODE_BYTES = 200, MOST_CURVES = 64, CURVE_STEPS = 240 };

static json_t *number_json(double number) { return isfinite(number) ? json_real(number) : json_null(); }

// Params

// A colour is a vec3 like any other, so this goes by how the param is written.
static bool is_color(const Vm *vm, const Definition *definition, Value value) {
    for (int i = 0; i < 3; i++)
        if (!(value.vector[i] >= 0 && value.vector[i] <= 1)) return false;
    if (strstr(definition->name, "color") || strstr(definition->name, "colour")) return true;
    const Source *source = sources_locate(vm->host.sources, definition->span.start).source;
    const char *text = source ? strchr(source->text + (definition->span.start - source->base), '=') : NULL;
    if (!text) return false;
    text += strspn(text, "= \t\n");
    return *text == '#' || strncmp(text, "rgb(", 4) == 0 || strncmp(text, "hsv(", 4) == 0;
}

static unsigned srgb_byte(double linear) {
    return (unsigned)lround(255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055));
}

static const char *kind_of(const Vm *vm, const Definition *definition, Value value, json_t **json) {
    const double *v = value.vector;
    switch (value.type) {
    case TYPE_BOOL: *json = json_boolean(value.boolean); return "bool";
    case TYPE_NUMBER: *json = json_real(value.number); return "number";
    case TYPE_STRING: *json = lsp_string(value.string->chars, value.string->length); return "string";
    case TYPE_VEC2: *json = json_pack("[ff]", v[0], v[1]); return "vec2";
    case TYPE_VEC3:
        if (is_color(vm, definition, value)) {
            *json = json_sprintf("#%02x%02x%02x", srgb_byte(v[0]), srgb_byte(v[1]), srgb_byte(v[2]));
            return "color";
        }
        *json = json_pack("[fff]", v[0], v[1], v[2]);
        return "vec3";
    default: return "other";
    }
}

static json_t *param_json(Vm *vm, const Definition *definition) {
    Value value = vm->interpreter->slots.items[definition->slot].value;
    if (value_is_unset(&value)) value = value_nil();
    json_t *json = NULL; // stays so for a number that is not finite
    const char *kind = kind_of(vm, definition, value, &json);
    Text code = {0};
    if (!json || !preview_literal(kind, json, &code)) {
        text_free(&code);
        value_print(vm, value, MOST_CODE_BYTES, &code);
    }
    json_t *param = json_pack("{ssssso?so}", "name", definition->name, "kind", json ? kind : "other", "value", json,
                              "code", lsp_string(text_chars(&code), code.length));
    text_free(&code);
    return param;
}

typedef ARRAY(const Definition *) Definitions;

static void add_params(const Program *program, Definitions *params) {
    for (size_t i = 0; i < program->definitions.entries.count; i++) {
        const Definition *definition = program->definitions.entries.items[i].value;
        bool is_new = definition->is_param;
        for (size_t k = 0; is_new && k < params->count; k++)
            is_new = strcmp(params->items[k]->name, definition->name) != 0;
        if (is_new) array_push(params, definition);
    }
}

// One of each name, the main file's first.
static Definitions find_params(const Vm *vm) {
    Definitions params = {0};
    add_params(vm->interpreter->main, &params);
    for (size_t i = 0; i < vm->interpreter->modules.count; i++)
        if (vm->interpreter->modules.items[i]->program) add_params(vm->interpreter->modules.items[i]->program, &params);
    return params;
}

json_t *preview_params(Vm *vm) {
    Definitions params = find_params(vm);
    json_t *list = json_array();
    for (size_t i = 0; i < params.count; i++) json_array_append_new(list, param_json(vm, params.items[i]));
    array_free(&params);
    return list;
}

json_t *preview_param_names(const Vm *vm) {
    if (!vm->interpreter->main) return NULL;
    Definitions params = find_params(vm);
    json_t *names = json_object();
    for (size_t i = 0; i < params.count; i++) json_object_set_new(names, params.items[i]->name, json_true());
    array_free(&params);
    return names;
}

// Curves

// NULL if the signal fails.
static json_t *curve_json(Vm *vm, const char *name, Value signal, double duration) {
    Scalar components[MAX_WIDTH];
    int width = value_scalars(vm, signal, components);
    int first = value_type(signal) == TYPE_TRANSFORM ? width - 3 : 0; // of a transform, only where it goes
    json_t *values = json_array();
    for (int k = first; k < width; k++) json_array_append_new(values, json_array());
    for (int step = 0; step <= CURVE_STEPS; step++) {
        for (int k = first; k < width; k++)
            json_array_append_new(json_array_get(values, (size_t)(k - first)),
                                  number_json(scalar_at(vm->graph, components[k], duration * step / CURVE_STEPS)));
        if (!graph_failed(vm->graph)) continue;
        json_decref(values);
        return NULL;
    }
    return json_pack("{ssso}", "name", name, "values", values);
}

json_t *preview_curves(Vm *vm, double duration) {
    json_t *times = json_array(), *curves = json_array();
    const Names *definitions = &vm->interpreter->main->definitions;
    for (int step = 0; duration > 0 && step <= CURVE_STEPS; step++)
        json_array_append_new(times, json_real(duration * step / CURVE_STEPS));
    for (size_t i = 0; duration > 0 && i < definitions->entries.count && json_array_size(curves) < MOST_CURVES; i++) {
        const char *name = ((const Definition *)definitions->entries.items[i].value)->name;
        Value value;
        if (!vm_main_value(vm, name, &value) || value_inputs(value) != 1U << INPUT_TIME) continue;
        json_t *curve = curve_json(vm, name, value, duration);
        if (curve) json_array_append_new(curves, curve);
    }
    return json_pack("{soso}", "times", times, "curves", curves);
}

// Literals

static bool add_number(const json_t *value, Text *out) {
    double number = json_number_value(value);
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", number);
    if (strtod(digits, NULL) != number) snprintf(digits, sizeof digits, "%.17g", number);
    text_add(out, digits);
    return json_is_number(value);
}

static bool add_vector(const json_t *value, size_t width, Text *out) {
    for (size_t i = 0; i < width; i++) {
        text_add(out, i ? ", " : "(");
        if (!add_number(json_array_get(value, i), out)) return false;
    }
    text_add(out, ")");
    return json_array_size(value) == width;
}

static bool add_string(const char *text, Text *out) {
    text_add(out, "\"");
    for (; *text; text++) {
        if (*text == '\n' || *text == '\t')
            text_add(out, *text == '\n' ? "\\n" : "\\t");
        else if ((unsigned char)*text < ' ')
            return false;
        else
            text_format(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    }
    text_add(out, "\"");
    return true;
}

bool preview_literal(const char *kind, const json_t *value, Text *out) {
    const char *text = json_string_value(value);
    if (strcmp(kind, "number") == 0) return add_number(value, out);
    if (strcmp(kind, "vec2") == 0) return add_vector(value, 2, out);
    if (strcmp(kind, "vec3") == 0) return add_vector(value, 3, out);
    if (strcmp(kind, "string") == 0) return text && add_string(text, out);
    if (strcmp(kind, "bool") == 0 && json_is_boolean(value))
        text_add(out, json_is_true(value) ? "true" : "false");
    else if (strcmp(kind, "color") == 0 && text && strlen(text) == 7 && text[0] == '#' &&
             strspn(text + 1, "0123456789abcdefABCDEF") == 6)
        text_add(out, text);
    else
        return false;
    return true;
}
