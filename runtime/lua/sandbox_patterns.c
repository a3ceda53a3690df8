// string.find, match, gmatch and gsub. Lua's own can backtrack for years without running one instruction; these count
// their steps against the limit.
#include "runtime/lua/sandbox_state.h"

#include <ctype.h>
#include <string.h>

enum { MOST_CAPTURES = 32, MOST_DEPTH = 200, STEPS_A_CHARGE = 4096 };
enum { STILL_OPEN = -1, POSITION = -2 }; // in place of a capture's length

typedef struct {
    const char *start;
    ptrdiff_t length;
} Capture;

// Both strings have a NUL after their end, as all of Lua's do.
typedef struct {
    lua_State *lua;
    const char *text, *text_end, *pattern, *pattern_end;
    int depth, count;
    ptrdiff_t steps; // not yet charged
    Capture captures[MOST_CAPTURES];
} Matcher;

static void settle(Matcher *matcher) {
    sandbox_charge(matcher->lua, (double)matcher->steps);
    matcher->steps = 0;
}

static void spend(Matcher *matcher, ptrdiff_t steps) {
    if ((matcher->steps += steps) >= STEPS_A_CHARGE) settle(matcher);
}

static bool in_class(int byte, int letter) {
    int found;
    switch (tolower(letter)) {
    case 'a': found = isalpha(byte); break;
    case 'c': found = iscntrl(byte); break;
    case 'd': found = isdigit(byte); break;
    case 'g': found = isgraph(byte); break;
    case 'l': found = islower(byte); break;
    case 'p': found = ispunct(byte); break;
    case 's': found = isspace(byte); break;
    case 'u': found = isupper(byte); break;
    case 'w': found = isalnum(byte); break;
    case 'x': found = isxdigit(byte); break;
    default: return byte == letter;
    }
    // The REPL sets a locale, which must not change what matches.
    return (found && byte < 128) != (isupper(letter) != 0);
}

// The end of the character, class or set that starts at `item`.
static const char *item_end(const Matcher *matcher, const char *item) {
    const char *end = matcher->pattern_end;
    if (*item == '%' && item + 1 == end) luaL_error(matcher->lua, "malformed pattern (ends with '%%')");
    if (*item != '[') return item + 1 + (*item == '%');
    const char *first = item + 1 + (item[1] == '^');
    for (const char *at = first; at < end; at += *at == '%' && at + 1 < end ? 2 : 1)
        if (*at == ']' && at > first) return at + 1;
    luaL_error(matcher->lua, "malformed pattern (missing ']')");
    return end;
}

static bool item_accepts(Matcher *matcher, const char *item, const char *end, unsigned char byte) {
    spend(matcher, end - item);
    if (*item == '%') return in_class(byte, (unsigned char)item[1]);
    if (*item != '[') return *item == '.' || (unsigned char)*item == byte;
    bool is_negated = item[1] == '^';
    const unsigned char *at = (const unsigned char *)item + 1 + is_negated, *close = (const unsigned char *)end - 1;
    while (at < close) {
        int width = *at == '%' ? 2 : at[1] == '-' && at + 2 < close ? 3 : 1;
        if (width == 2 ? in_class(byte, at[1]) : at[0] <= byte && byte <= at[width - 1]) return !is_negated;
        at += width;
    }
    return is_negated;
}

static bool accepts_at(Matcher *matcher, const char *item, const char *end, const char *at) {
    return at < matcher->text_end && item_accepts(matcher, item, end, (unsigned char)*at);
}

// Each of these gives the end of the text that it matched, or NULL.
static const char *match(Matcher *matcher, const char *at, const char *item);

static const char *match_opening(Matcher *matcher, const char *at, const char *item) {
    if (matcher->count == MOST_CAPTURES) luaL_error(matcher->lua, "too many captures");
    bool is_position = item[1] == ')';
    matcher->captures[matcher->count++] = (Capture){at, is_position ? POSITION : STILL_OPEN};
    const char *end = match(matcher, at, item + 1 + is_position);
    if (!end) matcher->count--;
    return end;
}

static const char *match_closing(Matcher *matcher, const char *at, const char *item) {
    int index = matcher->count - 1;
    while (index >= 0 && matcher->captures[index].length != STILL_OPEN) index--;
    if (index < 0) luaL_error(matcher->lua, "invalid pattern capture");
    Capture *capture = &matcher->captures[index];
    capture->length = at - capture->start;
    const char *end = match(matcher, at, item + 1);
    if (!end) capture->length = STILL_OPEN;
    return end;
}

static const char *match_balanced(Matcher *matcher, const char *at, const char *pair) {
    if (matcher->pattern_end - pair < 2) luaL_error(matcher->lua, "malformed pattern (missing arguments to '%%b')");
    if (at == matcher->text_end || *at != pair[0]) return NULL;
    for (ptrdiff_t open = 1; ++at < matcher->text_end; spend(matcher, 1)) {
        open += *at == pair[1] ? -1 : *at == pair[0];
        if (!open) return at + 1;
    }
    return NULL;
}

static const char *match_again(Matcher *matcher, const char *at, int number) {
    if (number < 1 || number > matcher->count || matcher->captures[number - 1].length == STILL_OPEN)
        luaL_error(matcher->lua, "invalid capture index %%%d in pattern", number);
    Capture capture = matcher->captures[number - 1];
    if (capture.length < 0 || capture.length > matcher->text_end - at) return NULL;
    spend(matcher, capture.length / 16);
    return memcmp(at, capture.start, (size_t)capture.length) == 0 ? at + capture.length : NULL;
}

static const char *match_repeated(Matcher *matcher, const char *at, const char *item, const char *suffix) {
    const char *end;
    if (*suffix == '-') {
        while (!(end = match(matcher, at, suffix + 1)) && accepts_at(matcher, item, suffix, at)) at++;
        return end;
    }
    ptrdiff_t count = 0;
    while (accepts_at(matcher, item, suffix, at + count)) count++;
    for (; count >= (*suffix == '+'); count--)
        if ((end = match(matcher, at + count, suffix + 1))) return end;
    return NULL;
}

static const char *match_items(Matcher *matcher, const char *at, const char *item) {
    while (at && item < matcher->pattern_end) {
        spend(matcher, 1);
        if (*item == '(') return match_opening(matcher, at, item);
        if (*item == ')') return match_closing(matcher, at, item);
        if (*item == '$' && item + 1 == matcher->pattern_end) return at == matcher->text_end ? at : NULL;
        int escaped = *item == '%' ? (unsigned char)item[1] : 0;
        if (escaped == 'b') {
            at = match_balanced(matcher, at, item + 2);
            item += 4;
        } else if (escaped == 'f') {
            const char *set = item + 2;
            if (*set != '[') luaL_error(matcher->lua, "missing '[' after '%%f' in pattern");
            item = item_end(matcher, set);
            if (item_accepts(matcher, set, item, at == matcher->text ? 0 : (unsigned char)at[-1])) return NULL;
            if (!item_accepts(matcher, set, item, (unsigned char)*at)) return NULL;
        } else if (isdigit(escaped)) {
            at = match_again(matcher, at, escaped - '0');
            item += 2;
        } else {
            const char *suffix = item_end(matcher, item), *end;
            spend(matcher, suffix - item - 1);
            bool accepts = accepts_at(matcher, item, suffix, at), repeats = *suffix && strchr("*+-", *suffix);
            if (accepts && repeats) return match_repeated(matcher, at, item, suffix);
            if (accepts && *suffix == '?' && (end = match(matcher, at + 1, suffix + 1))) return end;
            bool is_skipped = *suffix == '?' || (repeats && *suffix != '+');
            if (!is_skipped) at = accepts ? at + 1 : NULL;
            item = suffix + is_skipped;
        }
    }
    return at;
}

static const char *match(Matcher *matcher, const char *at, const char *item) {
    if (++matcher->depth > MOST_DEPTH) luaL_error(matcher->lua, "pattern too complex");
    const char *end = match_items(matcher, at, item);
    matcher->depth--;
    return end;
}

static const char *match_from(Matcher *matcher, const char *at) {
    matcher->depth = matcher->count = 0;
    spend(matcher, 1);
    return match(matcher, at, matcher->pattern);
}

// From the text and the pattern, which are the first two arguments.
static void matcher_init(Matcher *matcher, lua_State *lua) {
    size_t text_length, pattern_length;
    matcher->lua = lua;
    matcher->steps = 0;
    matcher->text = luaL_checklstring(lua, 1, &text_length);
    matcher->pattern = luaL_checklstring(lua, 2, &pattern_length);
    matcher->text_end = matcher->text + text_length;
    matcher->pattern_end = matcher->pattern + pattern_length;
}

static bool take_anchor(Matcher *matcher) {
    bool is_anchored = *matcher->pattern == '^';
    matcher->pattern += is_anchored;
    return is_anchored;
}

// Where the third argument says to start; NULL if that is past the end.
static const char *starting_point(const Matcher *matcher) {
    lua_Integer length = matcher->text_end - matcher->text, start = luaL_optinteger(matcher->lua, 3, 1);
    if (start > length + 1) return NULL;
    return matcher->text + (start > 0 ? start - 1 : start == 0 || start < -length ? 0 : length + start);
}

// Without captures, the whole match counts as the first.
static void push_capture(const Matcher *matcher, int index, const char *start, const char *end) {
    lua_State *lua = matcher->lua;
    if (index && index >= matcher->count)
        luaL_error(lua, "invalid capture index %%%d in replacement string", index + 1);
    Capture capture = matcher->count ? matcher->captures[index] : (Capture){start, end - start};
    if (capture.length == STILL_OPEN) luaL_error(lua, "unfinished capture");
    if (capture.length == POSITION)
        lua_pushinteger(lua, capture.start - matcher->text + 1);
    else
        lua_pushlstring(lua, capture.start, (size_t)capture.length);
}

static int push_captures(const Matcher *matcher, const char *start, const char *end) {
    int count = matcher->count ? matcher->count : 1;
    luaL_checkstack(matcher->lua, count, "too many captures");
    for (int i = 0; i < count; i++) push_capture(matcher, i, start, end);
    return count;
}

// Moves `start` to the first match, and gives its end.
static const char *search(Matcher *matcher, const char **start, bool is_plain) {
    if (is_plain) {
        size_t length = (size_t)(matcher->pattern_end - matcher->pattern);
        const char *found = memmem(*start, (size_t)(matcher->text_end - *start), matcher->pattern, length);
        spend(matcher, ((found ? found : matcher->text_end) - *start) / 16);
        matcher->count = 0;
        *start = found;
        return found ? found + length : NULL;
    }
    for (bool is_anchored = take_anchor(matcher);; ++*start) {
        const char *end = match_from(matcher, *start);
        if (end || is_anchored || *start == matcher->text_end) return end;
    }
}

static int find_first(lua_State *lua, bool gives_place) {
    Matcher matcher;
    matcher_init(&matcher, lua);
    bool is_plain = gives_place && lua_toboolean(lua, 4);
    size_t length = (size_t)(matcher.pattern_end - matcher.pattern);
    is_plain = is_plain || (gives_place && strcspn(matcher.pattern, "^$*+?.([%-") == length);
    const char *start = starting_point(&matcher), *end = start ? search(&matcher, &start, is_plain) : NULL;
    settle(&matcher);
    if (!end) {
        lua_pushnil(lua);
        return 1;
    }
    if (!gives_place) return push_captures(&matcher, start, end);
    lua_pushinteger(lua, start - matcher.text + 1);
    lua_pushinteger(lua, end - matcher.text);
    return 2 + (matcher.count ? push_captures(&matcher, start, end) : 0);
}

static int string_find(lua_State *lua) { return find_first(lua, true); }
static int string_match(lua_State *lua) { return find_first(lua, false); }

typedef struct {
    Matcher matcher;
    const char *next, *last_end;
} Scan;

// The upvalues are the text, the pattern and the Scan.
static int step_scan(lua_State *lua) {
    Scan *scan = lua_touserdata(lua, lua_upvalueindex(3));
    scan->matcher.lua = lua;
    for (const char *start = scan->next; start && start <= scan->matcher.text_end; start++) {
        const char *end = match_from(&scan->matcher, start);
        if (!end || end == scan->last_end) continue;
        scan->next = scan->last_end = end;
        return push_captures(&scan->matcher, start, end);
    }
    settle(&scan->matcher);
    return 0;
}

static int string_gmatch(lua_State *lua) {
    Scan scan = {0};
    matcher_init(&scan.matcher, lua);
    scan.next = starting_point(&scan.matcher);
    lua_settop(lua, 2);
    *(Scan *)lua_newuserdatauv(lua, sizeof scan, 0) = scan;
    lua_pushcclosure(lua, step_scan, 3);
    return 1;
}

enum { REPLACEMENT = 3 }; // the argument of gsub

static void add_template(Matcher *matcher, luaL_Buffer *out, const char *start, const char *end) {
    size_t length;
    const char *template = lua_tolstring(matcher->lua, REPLACEMENT, &length);
    spend(matcher, (ptrdiff_t)length);
    for (size_t i = 0; i < length; i++) {
        if (template[i] != '%' || template[++i] == '%') {
            luaL_addchar(out, template[i]);
        } else if (template[i] == '0') {
            luaL_addlstring(out, start, (size_t)(end - start));
        } else if (isdigit((unsigned char)template[i])) {
            push_capture(matcher, template[i] - '1', start, end);
            luaL_addvalue(out);
        } else {
            luaL_error(matcher->lua, "invalid use of '%%' in replacement string");
        }
    }
}

static void add_replacement(Matcher *matcher, luaL_Buffer *out, const char *start, const char *end) {
    lua_State *lua = matcher->lua;
    if (lua_isstring(lua, REPLACEMENT)) {
        add_template(matcher, out, start, end);
        return;
    }
    if (lua_istable(lua, REPLACEMENT)) {
        push_capture(matcher, 0, start, end);
        lua_gettable(lua, REPLACEMENT);
    } else {
        lua_pushvalue(lua, REPLACEMENT);
        lua_call(lua, push_captures(matcher, start, end), 1);
    }
    if (!lua_toboolean(lua, -1)) {
        lua_pop(lua, 1);
        lua_pushlstring(lua, start, (size_t)(end - start));
    }
    if (!lua_isstring(lua, -1)) luaL_error(lua, "invalid replacement value (a %s)", luaL_typename(lua, -1));
    luaL_addvalue(out);
}

static int string_gsub(lua_State *lua) {
    Matcher matcher;
    matcher_init(&matcher, lua);
    luaL_argexpected(
        lua, lua_isstring(lua, REPLACEMENT) || lua_istable(lua, REPLACEMENT) || lua_isfunction(lua, REPLACEMENT),
        REPLACEMENT, "string/function/table");
    lua_Integer most = luaL_optinteger(lua, 4, LUA_MAXINTEGER), count = 0;
    bool is_anchored = take_anchor(&matcher);
    const char *at = matcher.text, *last_end = NULL;
    luaL_Buffer out;
    luaL_buffinit(lua, &out);
    while (count < most) {
        const char *end = match_from(&matcher, at);
        if (end && end != last_end) {
            add_replacement(&matcher, &out, at, end);
            at = last_end = end;
            count++;
        } else if (at < matcher.text_end) {
            luaL_addchar(&out, *at++);
        } else {
            break;
        }
        if (is_anchored) break;
    }
    settle(&matcher);
    luaL_addlstring(&out, at, (size_t)(matcher.text_end - at));
    luaL_pushresult(&out);
    lua_pushinteger(lua, count);
    return 2;
}

void sandbox_open_patterns(lua_State *lua) {
    static const luaL_Reg FUNCTIONS[] = {
        {"find", string_find}, {"match", string_match}, {"gmatch", string_gmatch}, {"gsub", string_gsub}, {NULL, NULL}};
    lua_getglobal(lua, "string");
    luaL_setfuncs(lua, FUNCTIONS, 0);
    lua_pop(lua, 1);
}
