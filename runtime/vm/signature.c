#include "runtime/vm/signature.h"

#include <string.h>

// Passes over `word` and the spaces around it, if it is next.
static bool skip(const char **next, const char *word) {
    const char *start = *next + strspn(*next, " ");
    if (strncmp(start, word, strlen(word)) != 0) return false;
    *next = start + strlen(word);
    *next += strspn(*next, " ");
    return true;
}

static const char *read_word(const char **next, Arena *arena) {
    size_t length = strspn(*next, "abcdefghijklmnopqrstuvwxyz0123456789_");
    const char *word = arena_string(arena, *next, length);
    *next += length;
    return word;
}

static bool read_types(const char **next, Arena *arena, Admission *admission) {
    admission->is_plain = skip(next, "plain ");
    do {
        const char *word = read_word(next, arena);
        Type type = 0;
        while (type < TYPE_OPAQUE && strcmp(type_name(type), word) != 0) type++;
        if (strcmp(word, "any") == 0)
            admission->types = IS(COUNT) - 1 - (admission->is_plain ? IS(SIGNAL) : 0);
        else if (type < TYPE_OPAQUE)
            admission->types |= (Types)1 << type;
        else if (*word && !admission->class_name)
            admission->class_name = word;
        else
            return false;
    } while (skip(next, "|"));
    return true;
}

static bool read_number(const char **next, double *number) {
    const char *start = *next;
    char *end;
    *number = strtod(start, &end);
    *next = end;
    return end != start;
}

static bool read_vector(const char **next, Value *vector) {
    double components[3] = {0};
    int width = 0;
    do {
        if (width == 3 || !read_number(next, &components[width++])) return false;
    } while (skip(next, ","));
    *vector = value_vec3(components[0], components[1], components[2]);
    if (width == 2) vector->type = TYPE_VEC2;
    return width > 1 && skip(next, ")");
}

static bool read_fallback(Vm *vm, const char **next, Admission *admission) {
    Value *fallback = &admission->fallback;
    for (Input input = 0; input < INPUT_COUNT; input++) {
        if (!skip(next, input_name(input))) continue;
        admission->fallback_input = input;
        return true;
    }
    if (**next == '"') {
        const char *start = *next + 1, *end = strchr(start, '"');
        if (!end) return false;
        *fallback = value_string(vm, start, (size_t)(end - start));
        *next = end + 1;
    } else if (skip(next, "(")) {
        return read_vector(next, fallback);
    } else if (skip(next, "nil")) {
        admission->types |= IS(NIL);
    } else if (skip(next, "true")) {
        *fallback = value_bool(true);
    } else if (skip(next, "false")) {
        *fallback = value_bool(false);
    } else {
        fallback->type = TYPE_NUMBER;
        return read_number(next, &fallback->number);
    }
    return true;
}

static bool read_parameter(Vm *vm, const char **next, Signature *signature) {
    if (signature->count == MAX_BUILTIN_PARAMETERS) return false;
    Parameter *parameter = &signature->parameters[signature->count];
    Admission *admission = &signature->admissions[signature->count];
    admission->fallback_input = INPUT_COUNT;
    signature->gathers_positional = skip(next, "...");
    signature->gathers_named = skip(next, "**");
    parameter->name = read_word(next, &signature->arena);
    if (!*parameter->name || !skip(next, ":") || !read_types(next, &signature->arena, admission)) return false;
    if (signature->gathers_positional || signature->gathers_named) return **next == ')';
    signature->count++;
    if (skip(next, "=")) return read_fallback(vm, next, admission);
    parameter->is_required = true;
    return true;
}

bool signature_parse(Vm *vm, const char *text, Signature *signature) {
    *signature = (Signature){0};
    if (!skip(&text, "(")) return false;
    if (skip(&text, ")")) return true;
    do {
        if (!read_parameter(vm, &text, signature)) return false;
    } while (skip(&text, ","));
    return skip(&text, ")");
}

void signature_free(Vm *vm, Signature *signature) {
    for (size_t i = 0; i < signature->count; i++) value_release(vm, signature->admissions[i].fallback);
    arena_release(&signature->arena);
}

bool admission_allows_otherwise(const Admission *admission, const Value *value) {
    if (value->type == TYPE_SIGNAL) return !admission->is_plain && (admission->types >> value_type(*value) & 1);
    return value->type == TYPE_OPAQUE && admission->class_name &&
           strcmp(admission->class_name, value->opaque->class->name) == 0;
}
