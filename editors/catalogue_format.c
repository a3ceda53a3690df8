// Entries as plain text and as Markdown.
#include "editors/catalogue.h"

#include "lang/base/utf8.h"

#include <string.h>

// Adds the words as lines of at most `columns` cells, unless one word is longer.
static void add_wrapped(const char *words, int first_indent, int indent, int columns, Text *out) {
    int column = 0;
    for (const char *at = words + strspn(words, " "); *at; at += strspn(at, " ")) {
        const char *word = at;
        int width = 0;
        for (; *at && *at != ' '; at += utf8_decode(at).length) width += utf8_width(utf8_decode(at).code);
        bool is_first = column == 0, breaks = !is_first && column + 1 + width > columns;
        int gap = is_first ? first_indent : breaks ? indent : 1;
        text_format(out, "%s%*s%.*s", breaks ? "\n" : "", gap, "", (int)(at - word), word);
        column = (breaks ? 0 : column) + gap + width;
    }
    if (column) text_add(out, "\n");
}

// The same, and leaves `words` empty.
static void flush_wrapped(Text *words, int first_indent, int indent, int columns, Text *out) {
    add_wrapped(text_chars(words), first_indent, indent, columns, out);
    text_free(words);
}

static void add_declaration(const Entry *entry, Text *out) {
    text_add(out, entry->name);
    if (entry->type[0]) text_format(out, ": %s", entry->type);
    if (entry->initial[0]) text_format(out, " = %s", entry->initial);
}

// They come first.
static size_t own_member_count(const Entry *entry) {
    size_t count = 0;
    while (count < entry->member_count && !entry->members[count].is_common) count++;
    return count;
}

void entry_signature(const Entry *entry, Text *out) {
    if (entry->sort == ENTRY_FUNCTION) {
        text_format(out, "%s(", entry->name);
        for (size_t i = 0; i < entry->member_count; i++) {
            if (i) text_add(out, ", ");
            add_declaration(&entry->members[i], out);
        }
        text_format(out, ")%s%s", entry->type[0] ? " -> " : "", entry->type);
    } else if (entry->sort == ENTRY_KIND) {
        size_t count = own_member_count(entry);
        text_format(out, "%s {", entry->name);
        for (size_t i = 0; i < count; i++) {
            const Entry *member = &entry->members[i];
            bool shows_default = entry->line && member->initial[0]; // a built-in kind's are listed beneath
            text_format(out, "%s %s", i ? "," : "", member->name);
            if (shows_default) text_format(out, ": %s", member->initial);
        }
        text_add(out, count ? " }" : "}");
    } else {
        if (entry->owner[0]) text_format(out, "%s.", entry->owner);
        add_declaration(entry, out);
    }
}

static void add_inputs(Inputs inputs, const char *quote, Text *out) {
    for (Input input = 0; input < INPUT_COUNT; input++) {
        if (!(inputs >> input & 1)) continue;
        Inputs rest = inputs >> (input + 1);
        text_format(out, "%s%s%s%s", quote, input_name(input), quote, !rest ? "" : rest & (rest - 1) ? ", " : " and ");
    }
}

// Its help, and sentences for what it admits.
static void add_details(const Entry *entry, const char *quote, Text *out) {
    text_add(out, entry->help);
    if (entry->is_required) text_format(out, "%sRequired.", out->length ? " " : "");
    if (entry->constraint[0]) text_format(out, " Takes: %s.", entry->constraint);
    if (!entry->inputs) return;
    text_add(out, " May vary with ");
    add_inputs(entry->inputs, quote, out);
    text_add(out, ".");
}

static void add_common_names(const Entry *entry, const char *quote, Text *out) {
    size_t first = own_member_count(entry);
    for (size_t i = first; i < entry->member_count; i++)
        text_format(out, "%s%s%s%s%s", i == first ? "Like a Group, it also has " : "", quote, entry->members[i].name,
                    quote, i + 1 < entry->member_count ? ", " : ".");
}

static void add_origin(const Entry *entry, Text *out) {
    if (entry->needs_import) text_format(out, "Needs `import \"%s\"`.%s", entry->group, entry->line ? " " : "");
    if (entry->line) text_format(out, "Defined at `%s:%u`.", entry->path, entry->line);
}

// Otherwise the signature says all that is known of them.
static size_t listed_member_count(const Entry *entry) {
    return entry->sort == ENTRY_KIND && !entry->line ? own_member_count(entry) : 0;
}

void entry_text(const Entry *entry, int columns, Text *out) {
    Text words = {0};
    entry_signature(entry, &words);
    flush_wrapped(&words, 0, 4, columns, out);
    add_details(entry, "", &words);
    flush_wrapped(&words, 2, 2, columns, out);
    size_t count = listed_member_count(entry);
    if (count) text_add(out, "\n");
    for (size_t i = 0; i < count; i++) {
        add_declaration(&entry->members[i], &words);
        flush_wrapped(&words, 2, 4, columns, out);
        add_details(&entry->members[i], "", &words);
        flush_wrapped(&words, 6, 6, columns, out);
    }
    add_common_names(entry, "", &words);
    if (count && words.length) text_add(out, "\n");
    flush_wrapped(&words, 2, 2, columns, out);
    add_origin(entry, &words);
    flush_wrapped(&words, 2, 2, columns, out);
}

// Adds the words so that outside `code` none is taken for markup, and leaves them empty.
static void flush_markdown(Text *words, const char *before, const char *after, Text *out) {
    if (!words->length) return;
    text_add(out, before);
    bool in_code = false;
    for (const char *at = words->chars; *at; at++) {
        if (*at == '`') in_code = !in_code;
        if (!in_code && strchr("*<[\\", *at)) text_add(out, "\\");
        text_add_bytes(out, at, 1);
    }
    text_add(out, after);
    text_free(words);
}

void entry_markdown(const Entry *entry, Text *out) {
    text_add(out, "```\n");
    entry_signature(entry, out);
    text_add(out, "\n```\n");
    Text words = {0};
    add_details(entry, "`", &words);
    flush_markdown(&words, "\n", "\n", out);
    for (size_t i = 0, count = listed_member_count(entry); i < count; i++) {
        text_add(out, i ? "- `" : "\n- `");
        add_declaration(&entry->members[i], out);
        text_add(out, "`");
        add_details(&entry->members[i], "`", &words);
        flush_markdown(&words, ": ", "", out);
        text_add(out, "\n");
    }
    add_common_names(entry, "`", &words);
    flush_markdown(&words, "\n", "\n", out);
    add_origin(entry, &words);
    flush_markdown(&words, "\n", "\n", out);
    text_free(&words);
}

static bool list_group(const Catalogue *catalogue, const char *group, int columns, Text *out) {
    Text words = {0};
    for (size_t i = 0; i < catalogue->entries.count; i++) {
        const Entry *entry = catalogue->entries.items[i];
        if (strcmp(entry->group, group) != 0) continue;
        if (words.length)
            text_format(&words, ", %s", entry->name);
        else
            text_format(&words, entry->needs_import ? "import \"%s\": %s" : "%s: %s", group, entry->name);
    }
    bool found = words.length > 0;
    flush_wrapped(&words, 0, 2, columns, out);
    return found;
}

static void list_groups(const Catalogue *catalogue, bool need_import, const char *title, int columns, Text *out) {
    ARRAY(const char *) groups = {0};
    Text words = {0};
    for (size_t i = 0; i < catalogue->entries.count; i++) {
        const Entry *entry = catalogue->entries.items[i];
        bool is_new = entry->needs_import == need_import;
        for (size_t k = 0; is_new && k < groups.count; k++) is_new = strcmp(groups.items[k], entry->group) != 0;
        if (!is_new) continue;
        text_format(&words, "%s%s", groups.count ? ", " : title, entry->group);
        array_push(&groups, entry->group);
    }
    flush_wrapped(&words, 0, 2, columns, out);
    array_free(&groups);
}

bool catalogue_explain(const Catalogue *catalogue, const char *name, int columns, Text *out) {
    if (!name[0]) {
        list_groups(catalogue, false, "Groups of names: ", columns, out);
        list_groups(catalogue, true, "Libraries: ", columns, out);
        return true;
    }
    const Entry *entry = catalogue_find(catalogue, name);
    if (entry) entry_text(entry, columns, out);
    Text more = {0};
    bool is_group = list_group(catalogue, name, columns, &more);
    if (is_group) {
        text_format(out, "%s%s", entry ? "\n" : "", more.chars);
    } else if (!entry) {
        text_format(out, "nothing is called `%s`", name);
        if (catalogue_suggest(catalogue, name, &more)) text_format(out, "; did you mean `%s`?", more.chars);
    }
    text_free(&more);
    return entry || is_group;
}
