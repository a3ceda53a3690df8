// Entries for what is written in C, from the tables that define it.
#include "editors/catalogue_build.h"
#include "lang/token.h"
#include "runtime/builtins/builtins.h"
#include "runtime/scene/kinds.h"

#include <float.h>
#include <string.h>

static void add_keyword(Catalogue *catalogue, TokenKind token, const char *help) {
    Entry entry = entry_blank(ENTRY_KEYWORD, token_spelling(token), "keywords");
    entry.help = help;
    catalogue_add(catalogue, entry, NULL, 0);
}

static void add_attribute(Catalogue *catalogue, Input input, const char *help) {
    if (input == INPUT_TIME) return; // it is among the built-ins
    Entry entry = entry_blank(ENTRY_ATTRIBUTE, input_name(input), "attributes");
    entry.help = help;
    entry.type = type_name(input == INPUT_FRONT ? TYPE_BOOL : type_of_vector(input_width(input)));
    catalogue_add(catalogue, entry, NULL, 0);
}

// The comma or bracket after the parameter that starts at `at`, in a signature.
static const char *parameter_end(const char *at) {
    int depth = 0;
    for (bool in_string = false; *at; at++) {
        if (*at == '"') in_string = !in_string;
        if (in_string) continue;
        if (depth == 0 && (*at == ',' || *at == ')')) break;
        depth += (*at == '(') - (*at == ')');
    }
    return at;
}

static const char *keep_trimmed(Catalogue *catalogue, const char *start, const char *end) {
    while (start < end && *start == ' ') start++;
    while (end > start && end[-1] == ' ') end--;
    return arena_string(&catalogue->arena, start, (size_t)(end - start));
}

// From "name: types = default".
static Entry read_parameter(Catalogue *catalogue, const char *start, const char *end) {
    const char *equals = memchr(start, '=', (size_t)(end - start)), *types_end = equals ? equals : end;
    const char *colon = memchr(start, ':', (size_t)(types_end - start));
    Entry parameter = entry_blank(ENTRY_PARAMETER, keep_trimmed(catalogue, start, colon ? colon : types_end), "");
    if (colon) parameter.type = keep_trimmed(catalogue, colon + 1, types_end);
    if (equals) parameter.initial = keep_trimmed(catalogue, equals + 1, end);
    parameter.is_required = !equals && !strchr(".*", parameter.name[0]);
    return parameter;
}

static void add_builtin(Catalogue *catalogue, const Builtin *row, const char *group) {
    const char *at = row->signature;
    Entry entry = entry_blank(*at == '(' ? ENTRY_FUNCTION : ENTRY_CONSTANT, row->name, group);
    entry.help = row->help;
    Members parameters = {0};
    while (*at == '(' || *at == ',') {
        const char *start = at + 1;
        at = parameter_end(start);
        if (at > start) array_push(&parameters, read_parameter(catalogue, start, at));
    }
    entry.type = at + strspn(at, ") ->");
    catalogue_add(catalogue, entry, parameters.items, parameters.count);
    array_free(&parameters);
}

static void add_types(const PropertySpec *spec, Types types, const char *between, Text *out) {
    for (Type type = 0; type < TYPE_COUNT; type++) {
        if (!(types >> type & 1)) continue;
        bool is_one_kind = type == TYPE_NODE && spec->node_kind != KIND_Group;
        text_add(out, is_one_kind ? kinds[spec->node_kind].name : type_name(type));
        if (types >> (type + 1)) text_add(out, between);
    }
}

static void add_default(const PropertySpec *spec, Text *out) {
    Value value = spec->initial;
    if (spec->is_required) return;
    if (spec->choices)
        text_format(out, "\"%s\"", spec->choices[0]);
    else if (spec->follows_color)
        text_add(out, input_name(INPUT_COLOR));
    else if (value.type == TYPE_BOOL)
        text_add(out, value.boolean ? "true" : "false");
    else if (value.type == TYPE_NUMBER)
        text_format(out, "%.14g", value.number);
    else if (value.type == TYPE_VEC2)
        text_format(out, "(%.14g, %.14g)", value.vector[0], value.vector[1]);
    else if (value.type == TYPE_VEC3)
        text_format(out, "(%.14g, %.14g, %.14g)", value.vector[0], value.vector[1], value.vector[2]);
}

static void add_constraint(const PropertySpec *spec, Text *out) {
    for (const char *const *choice = spec->choices; choice && *choice; choice++)
        text_format(out, "\"%s\"%s", *choice, !choice[1] ? "" : choice[2] ? ", " : " or ");
    if (spec->item_types) {
        text_add(out, "each item: ");
        add_types(spec, spec->item_types, " or ", out);
    }
    if (spec->is_whole) text_format(out, "%swhole", out->length ? ", " : "");
    if (spec->least == spec->most) return;
    if (out->length) text_add(out, ", ");
    if (spec->most == DBL_MAX)
        text_format(out, "at least %.14g", spec->least);
    else
        text_format(out, "from %.14g to %.14g", spec->least, spec->most);
}

static Entry property_entry(Catalogue *catalogue, const PropertySpec *spec) {
    Entry entry = entry_blank(ENTRY_PROPERTY, spec->name, "");
    entry.help = spec->help;
    entry.inputs = spec->inputs;
    entry.is_required = spec->is_required;
    Text text = {0};
    add_types(spec, spec->types, "|", &text);
    entry.type = catalogue_keep(catalogue, &text);
    add_default(spec, &text);
    entry.initial = catalogue_keep(catalogue, &text);
    add_constraint(spec, &text);
    entry.constraint = catalogue_keep(catalogue, &text);
    return entry;
}

void catalogue_add_common_properties(Catalogue *catalogue, Members *members) {
    size_t own_count = members->count;
    for (PropertyId id = Group_FIRST; id < COMMON_COUNT; id++) {
        if (entry_member(&(Entry){.members = members->items, .member_count = own_count}, property_specs[id].name))
            continue;
        array_push(members, property_entry(catalogue, &property_specs[id]));
        array_last(members).is_common = true;
    }
}

static void add_kind(Catalogue *catalogue, const Kind *kind) {
    Entry entry = entry_blank(ENTRY_KIND, kind->name, "kinds");
    entry.help = kind->help;
    Members members = {0};
    for (PropertyId id = kind->first; id < PROPERTY_COUNT && property_specs[id].kind == kind->id; id++)
        array_push(&members, property_entry(catalogue, &property_specs[id]));
    if (kind->is_placed) catalogue_add_common_properties(catalogue, &members);
    catalogue_add(catalogue, entry, members.items, members.count);
    array_free(&members);
}

void catalogue_add_language(Catalogue *catalogue) {
#define HELP(token, help) add_keyword(catalogue, TOKEN_##token, help);
#include "editors/keywords.def"
#undef HELP
#define INPUT(id, spelling, components, help) add_attribute(catalogue, INPUT_##id, help);
#include "lang/inputs.def"
#undef INPUT
    for (size_t i = 0; i < builtin_group_count; i++)
        for (size_t k = 0; k < builtin_groups[i]->count; k++)
            add_builtin(catalogue, &builtin_groups[i]->rows[k], builtin_groups[i]->name);
    for (const Kind *kind = kinds; kind < kinds + KIND_COUNT; kind++)
        if (!kind->is_internal) add_kind(catalogue, kind);
}
