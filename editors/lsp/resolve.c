#include "editors/lsp/repair.h"
#include "editors/lsp/resolve_walk.h"
#include "runtime/system/path.h"

#include <string.h>

enum { MOST_IMPORT_DEPTH = 200 };

Symbol *script_add_symbol(Resolver *resolver, Script *script, SymbolSort sort, AstName name, const Ast *node) {
    Symbol *symbol = arena_alloc(&resolver->arena, 1, sizeof *symbol);
    *symbol = (Symbol){.sort = sort, .name = name.text, .script = script, .span = name.span, .node = node};
    symbol->index = (uint32_t)script->symbols.count;
    array_push(&script->symbols, symbol);
    return symbol;
}

static size_t word_length(const char *text) {
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

static const char *skip_spaces(const char *text) { return text + strspn(text, " \t"); }

static bool is_function_keyword(const char *text) { return word_length(text) == 8 && !strncmp(text, "function", 8); }

// Where the name is in `function M.name`, an unindented `M.name =`, or `name = function`; NULL for any other line.
static const char *lua_field(const char *line, bool *is_function) {
    const char *name = skip_spaces(line);
    bool is_indented = name > line, has_keyword = is_function_keyword(name);
    if (has_keyword) name = skip_spaces(name + word_length(name));
    bool has_table = name[word_length(name)] == '.';
    if (has_table) name += word_length(name) + 1;
    if (!word_length(name)) return NULL;
    const char *sign = skip_spaces(name + word_length(name));
    *is_function = has_keyword || (*sign == '=' && is_function_keyword(skip_spaces(sign + 1)));
    if (has_keyword) return has_table ? name : NULL;
    return *is_function || (*sign == '=' && has_table && !is_indented) ? name : NULL;
}

static void scan_lua(Resolver *resolver, Script *script) {
    const Source *source = script->source;
    for (const char *line = source->text; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        bool is_function;
        const char *field = lua_field(line, &is_function);
        if (!field) continue;
        uint32_t start = source->base + (uint32_t)(field - source->text), length = (uint32_t)word_length(field);
        AstName name = {arena_string(&resolver->arena, field, length), {start, start + length}};
        Symbol *symbol = script_add_symbol(resolver, script, is_function ? SYMBOL_FUNCTION : SYMBOL_LET, name, NULL);
        symbol->is_top_level = true;
        names_set(&script->top_level, name.text, symbol);
    }
}

static Script *read_script(Resolver *resolver, const Source *source) {
    MapEntry *entry = map_insert(&resolver->scripts, (uintptr_t)source);
    if (entry->pointer) return entry->pointer;
    Script *script = entry->pointer = arena_alloc(&resolver->arena, 1, sizeof *script);
    script->source = source;
    script->file = (Symbol){.sort = SYMBOL_FILE,
                            .name = path_name(source->path),
                            .script = script,
                            .span = {source->base, source->base},
                            .index = UINT32_MAX};
    if (strcasecmp(path_extension(source->path), ".lua") == 0)
        scan_lua(resolver, script);
    else
        script->tree = parse_repaired(&resolver->arena, source, &script->is_damaged);
    resolver->depth++;
    if (script->tree) resolve_tree(resolver, script);
    resolver->depth--;
    return script;
}

Script *resolver_import(Resolver *resolver, const Source *importer, const char *name) {
    const Source *source =
        resolver->depth < MOST_IMPORT_DEPTH ? resolver->import(resolver->context, importer, name) : NULL;
    return source ? read_script(resolver, source) : NULL;
}

const Script *resolver_read(Resolver *resolver, const Source *source) {
    if (!resolver->prelude) resolver->prelude = resolver_import(resolver, NULL, "prelude");
    return read_script(resolver, source);
}

void resolver_free(Resolver *resolver) {
    for (size_t i = 0; i < resolver->scripts.capacity; i++) {
        if (!resolver->scripts.entries[i].used) continue;
        Script *script = resolver->scripts.entries[i].pointer;
        array_free(&script->symbols);
        array_free(&script->mentions);
        array_free(&script->opened);
        array_free(&script->routines);
        names_free(&script->top_level);
    }
    map_free(&resolver->scripts);
    map_free(&resolver->symbols);
    arena_release(&resolver->arena);
    resolver->prelude = NULL;
}

static bool holds(Span span, uint32_t offset) { return span.start <= offset && offset <= span.end; }

const Mention *script_mention_at(const Script *script, uint32_t offset) {
    for (size_t i = script->mentions.count; i-- > 0;)
        if (holds(script->mentions.items[i].span, offset)) return &script->mentions.items[i];
    return NULL;
}

const Symbol *script_export(const Script *script, const char *name) {
    const Symbol *symbol = script && name[0] != '_' ? names_find(&script->top_level, name) : NULL;
    return symbol && symbol->sort != SYMBOL_ALIAS ? symbol : NULL;
}

Symbols script_exports(const Script *script) {
    Symbols exports = {0};
    for (size_t i = 0; script && i < script->top_level.entries.count; i++) {
        const Symbol *symbol = script_export(script, script->top_level.entries.items[i].name);
        if (symbol) array_push(&exports, symbol);
    }
    return exports;
}

const Symbol *resolver_global(const Resolver *resolver, const Script *script, const char *name, uint32_t offset,
                              bool in_routine) {
    const Symbol *own = names_find(&script->top_level, name), *found = NULL;
    if (own && (in_routine || offset >= own->scope.start)) return own;
    for (size_t i = 0; i < script->opened.count; i++) {
        const Symbol *symbol = script_export(script->opened.items[i], name);
        if (symbol && found && symbol != found) return NULL;
        if (symbol) found = symbol;
    }
    return found || script == resolver->prelude ? found : script_export(resolver->prelude, name);
}

static bool is_in_routine(const Script *script, uint32_t offset) {
    for (size_t i = 0; i < script->routines.count; i++)
        if (holds(script->routines.items[i], offset)) return true;
    return false;
}

// Those visible at the offset, from the inside out.
static Names locals_at(const Script *script, uint32_t offset) {
    Names locals = {0};
    for (size_t i = script->symbols.count; i-- > 0;) {
        Symbol *symbol = script->symbols.items[i];
        if (!symbol->is_top_level && holds(symbol->scope, offset) && !names_find(&locals, symbol->name))
            names_set(&locals, symbol->name, symbol);
    }
    return locals;
}

const Symbol *resolver_lookup(Resolver *resolver, const Script *script, uint32_t offset, const char *name) {
    Names locals = locals_at(script, offset);
    const Symbol *local = names_find(&locals, name);
    names_free(&locals);
    return local ? local : resolver_global(resolver, script, name, offset, is_in_routine(script, offset));
}

Symbols resolver_visible(Resolver *resolver, const Script *script, uint32_t offset) {
    Names seen = locals_at(script, offset);
    bool in_routine = is_in_routine(script, offset);
    for (size_t file = 0; file < script->opened.count + 2; file++) {
        const Script *from = !file                          ? script
                             : file <= script->opened.count ? script->opened.items[file - 1]
                                                            : resolver->prelude;
        for (size_t i = 0; from && i < from->top_level.entries.count; i++) {
            NameEntry entry = from->top_level.entries.items[i];
            if (!names_find(&seen, entry.name) &&
                resolver_global(resolver, script, entry.name, offset, in_routine) == entry.value)
                names_set(&seen, entry.name, entry.value);
        }
    }
    Symbols visible = {0};
    for (size_t i = 0; i < seen.entries.count; i++) array_push(&visible, seen.entries.items[i].value);
    names_free(&seen);
    return visible;
}
