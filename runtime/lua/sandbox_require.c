// Reads Lua files, and decides which of them `require` may have.
#include "runtime/lua/sandbox_state.h"
#include "runtime/system/ledger.h"
#include "runtime/system/path.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define EXTENSION ".lua"

enum { LONGEST_NAME = 255 };

typedef enum { MODULE_MISSING, MODULE_OUTSIDE, MODULE_FOUND } Finding;

typedef struct {
    char path[PATH_MAX], real_path[PATH_MAX];
} Module;

static const Source *latest(const Sources *sources, const char *path) {
    for (size_t i = sources->files.count; i-- > 0;)
        if (strcmp(sources->files.items[i]->path, path) == 0) return sources->files.items[i];
    return NULL;
}

// A file that has not changed is kept once, so that reading it again leaves digests as they are.
static const Source *keep(Sources *sources, const char *path, const char *bytes, size_t length) {
    Sources scratch = {0};
    const Source *known = latest(sources, path), *fresh = sources_add(&scratch, path, bytes, length, false);
    bool is_same = known && fresh && known->length == fresh->length && !memcmp(known->text, fresh->text, fresh->length);
    sources_free(&scratch);
    return is_same ? known : sources_add(sources, path, bytes, length, false);
}

// NULL with errno set on failure. A worker takes the text that the VM's thread ran, whatever is on disk by now.
static const Source *read_module(Sandbox *sandbox, const char *path) {
    const Source *source = sandbox->is_worker ? latest(sandbox->host->sources, path) : NULL;
    if (source) return source;
    size_t length;
    char *bytes = ledger_read(sandbox->host->ledger, path, (size_t)sandbox->host->limits->most[LIMIT_SOURCE], &length);
    if (!bytes) return NULL;
    source = keep(sandbox->is_worker ? &sandbox->own_sources : sandbox->host->sources, path, bytes, length);
    free(bytes);
    if (!source) errno = EFBIG;
    return source;
}

static void add_folder_of(Sandbox *sandbox, const char *file) {
    char *folder = mem_string(file);
    folder[path_name(file) - file] = '\0';
    for (size_t i = 0; i < sandbox->folders.count; i++) {
        if (strcmp(sandbox->folders.items[i], folder) != 0) continue;
        free(folder);
        return;
    }
    array_push(&sandbox->folders, folder);
}

static void add_script_folder(Sandbox *sandbox) {
    const Sources *sources = sandbox->host->sources;
    size_t first = 0;
    while (first < sources->files.count && sources->files.items[first]->is_library) first++;
    if (first < sources->files.count) add_folder_of(sandbox, sources->files.items[first]->path);
}

static bool is_allowed(const Sandbox *sandbox, const char *real_path) {
    if (sandbox->host->trust) return true;
    if (strcmp(path_extension(real_path), EXTENSION) != 0) return false;
    for (size_t i = 0; i < sandbox->folders.count; i++) {
        char folder[PATH_MAX];
        if (!realpath(*sandbox->folders.items[i] ? sandbox->folders.items[i] : ".", folder)) continue;
        size_t length = strlen(folder);
        if (strncmp(real_path, folder, length) == 0 && (length == 1 || real_path[length] == '/')) return true;
    }
    return false;
}

static Finding find_in(const Sandbox *sandbox, const char *folder, int folder_length, const char *stem,
                       Module *module) {
    static const char *const ENDINGS[] = {EXTENSION, "/init" EXTENSION};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        struct stat file;
        int length = snprintf(module->path, PATH_MAX, "%.*s%s%s", folder_length, folder, stem, ENDINGS[i]);
        if (length >= PATH_MAX) continue;
        if (!realpath(module->path, module->real_path)) {
            ledger_note(sandbox->host->ledger, module->path, NULL, 0);
            continue;
        }
        if (!is_allowed(sandbox, module->real_path)) return MODULE_OUTSIDE;
        if (stat(module->real_path, &file) == 0 && S_ISREG(file.st_mode)) return MODULE_FOUND;
    }
    return MODULE_MISSING;
}

// Looks beside the file that asks, then beside the script and each extension.
static Finding find_module(const Sandbox *sandbox, const char *asker, const char *name, Module *module) {
    if (name[0] == '/' || strstr(name, "..")) return MODULE_OUTSIDE;
    char stem[LONGEST_NAME + 1];
    if (snprintf(stem, sizeof stem, "%s", name) > LONGEST_NAME) return MODULE_MISSING;
    for (char *dot = stem; (dot = strchr(dot, '.'));) *dot = '/';
    Finding finding = find_in(sandbox, asker, (int)(path_name(asker) - asker), stem, module);
    for (size_t i = 0; i < sandbox->folders.count && finding == MODULE_MISSING; i++)
        finding = find_in(sandbox, sandbox->folders.items[i], PATH_MAX, stem, module);
    return finding;
}

// A `require` inside a function may first run on a worker. What is named in quotes is read beforehand, so that all the
// workers run the same text.
static void read_ahead(Sandbox *sandbox, const Source *source) {
    for (const char *text = source->text; (text = strstr(text, "require"));) {
        text += strlen("require");
        text += strspn(text, " \t\n(,");
        if (*text != '"' && *text != '\'') continue;
        char name[LONGEST_NAME + 1];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(text + 1, "\"'\n"), text + 1);
        Module *module = mem_alloc(1, sizeof *module);
        size_t known = sandbox->host->sources->files.count;
        bool found = find_module(sandbox, source->path, name, module) == MODULE_FOUND;
        const Source *required = found ? read_module(sandbox, module->path) : NULL;
        free(module);
        if (required && sandbox->host->sources->files.count > known) read_ahead(sandbox, required);
    }
}

// Raises the message on the stack. Lua names only the first byte of a character that is not ASCII.
static void raise_syntax_error(lua_State *lua) {
    const char *message = lua_tostring(lua, -1);
    const char *cause = strstr(message, "near '<\\194>'")
                            ? ": Lua takes no no-break space, nor any other sign that is not ASCII"
                        : strstr(message, "near '<\\226>'")
                            ? ": Lua takes no curly quote or long dash, nor any other sign that is not ASCII"
                            : "";
    lua_pushfstring(lua, "%s%s", message, cause);
    lua_error(lua);
}

static void push_chunk(lua_State *lua, const Source *source) {
    Sandbox *sandbox = sandbox_of(lua);
    if (source->text[0] == *LUA_SIGNATURE) {
        if (!sandbox->host->trust) sandbox_refuse(lua, lua_pushfstring(lua, "the binary chunk `%s`", source->path));
        if (luaL_loadfilex(lua, source->path, "b") != LUA_OK) lua_error(lua);
        return;
    }
    if (!sandbox->is_worker) read_ahead(sandbox, source);
    size_t skipped = source->text[0] == '#' ? strcspn(source->text, "\n") : 0;
    const char *name = lua_pushfstring(lua, "@%s", source->path);
    int status = luaL_loadbufferx(lua, source->text + skipped, source->length - skipped, name, "t");
    if (status == LUA_ERRSYNTAX) raise_syntax_error(lua);
    if (status != LUA_OK) lua_error(lua);
    lua_remove(lua, -2);
}

void sandbox_load(lua_State *lua, const Source *source) {
    add_script_folder(sandbox_of(lua));
    add_folder_of(sandbox_of(lua), source->path);
    push_chunk(lua, source);
}

// The upvalues of `require`.
#define LUAS_REQUIRE lua_upvalueindex(1)
#define LOADED lua_upvalueindex(2) // by real path; a light userdata while the file runs

static int run_module(lua_State *lua, const char *name, const Module *module) {
    int type = lua_getfield(lua, LOADED, module->real_path);
    if (type == LUA_TLIGHTUSERDATA) return luaL_error(lua, "`%s` requires itself, directly or through others", name);
    if (type != LUA_TNIL) return 1;
    const Source *source = read_module(sandbox_of(lua), module->path);
    if (!source) return luaL_error(lua, "cannot read `%s`: %s", module->path, strerror(errno));
    push_chunk(lua, source);
    lua_pushstring(lua, name);
    lua_pushstring(lua, module->path);
    lua_pushlightuserdata(lua, NULL);
    lua_setfield(lua, LOADED, module->real_path);
    bool done = lua_pcall(lua, 2, 1, 0) == LUA_OK;
    if (done && lua_isnil(lua, -1)) lua_pushboolean(lua, true);
    lua_pushnil(lua);
    if (done) lua_copy(lua, -2, -1);
    lua_setfield(lua, LOADED, module->real_path);
    return done ? 1 : lua_error(lua);
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0) names++;
    return *names != NULL;
}

static const char *asking_file(lua_State *lua) {
    sandbox_note_place(lua);
    return sandbox_of(lua)->file;
}

static int require(lua_State *lua) {
    static const char *const OPEN[] = {"_G", "anim", "coroutine", "math", "string", "table", "utf8", NULL};
    static const char *const CLOSED[] = {"debug", "io", "os", "package", NULL};
    Sandbox *sandbox = sandbox_of(lua);
    const char *name = luaL_checkstring(lua, 1);
    lua_settop(lua, 1);
    if (is_among(name, OPEN)) {
        lua_getglobal(lua, name);
        return 1;
    }
    add_script_folder(sandbox);
    Module *module = lua_newuserdatauv(lua, sizeof *module, 0);
    Finding finding = is_among(name, CLOSED) ? MODULE_OUTSIDE : find_module(sandbox, asking_file(lua), name, module);
    if (finding == MODULE_FOUND) return run_module(lua, name, module);
    if (sandbox->host->trust) {
        lua_pushvalue(lua, LUAS_REQUIRE);
        lua_pushvalue(lua, 1);
        lua_call(lua, 1, 2);
        if (lua_type(lua, -1) == LUA_TSTRING) ledger_note_path(sandbox->host->ledger, lua_tostring(lua, -1));
        return 2;
    }
    if (finding == MODULE_OUTSIDE) return sandbox_refuse(lua, lua_pushfstring(lua, "the module `%s`", name));
    if (strcmp(path_extension(name), EXTENSION) == 0)
        return luaL_error(lua, "cannot find the module `%s`: leave out `" EXTENSION "`", name);
    return luaL_error(lua, "cannot find `%s" EXTENSION "` below the script's folder; other modules need `--trust`",
                      luaL_gsub(lua, name, ".", "/"));
}

void sandbox_open_require(lua_State *lua) {
    lua_getglobal(lua, "require");
    lua_newtable(lua);
    lua_pushcclosure(lua, require, 2);
    lua_setglobal(lua, "require");
}
