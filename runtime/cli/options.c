#include "runtime/cli/options.h"

#include "lang/base/suggest.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum { MOST_THREADS = 1024, MOST_SAMPLES = 1 << 24, HELP_COLUMN = 27 };

// A flag as it was found.
typedef struct {
    const char *name; // as it was spelled
    const char *value;
    Diags *diags;
} Use;

typedef struct {
    FlagGroup group;
    char letter;
    const char *name, *value_name, *help;
    bool (*apply)(Options *options, const Use *use);
} Flag;

static bool bad_value(const Use *use, const char *wanted) {
    return diag_error(use->diags, (Span){0}, "`%s` needs %s, not `%s`", use->name, wanted, use->value);
}

// Reads a finite number, and gives what follows it; NULL if there is none.
static const char *scan_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && isfinite(*number) ? end : NULL;
}

static bool whole_value(const Use *use, double least, double most, double *number) {
    const char *end = scan_number(use->value, number);
    if (end && !*end && *number == floor(*number) && *number >= least && *number <= most) return true;
    return diag_error(use->diags, (Span){0}, "`%s` needs a whole number from %.0f to %.0f, not `%s`", use->name, least,
                      most, use->value);
}

static bool count_value(const Use *use, int least, int most, int *count) {
    double number;
    if (!whole_value(use, least, most, &number)) return false;
    *count = (int)number;
    return true;
}

static bool path_value(const Use *use, const char **path) {
    *path = strcmp(use->value, "-") == 0 ? "/dev/stdout" : use->value;
    return **path || diag_error(use->diags, (Span){0}, "`%s` needs a path, and this one is empty", use->name);
}

// The NAME of NAME=VALUE, for free(); NULL if the text has another form.
static char *split_assignment(const char *text, const char **value) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text) return NULL;
    *value = equals + 1;
    Text name = {0};
    text_add_bytes(&name, text, (size_t)(equals - text));
    return text_take(&name);
}

static bool flag_output(Options *options, const Use *use) { return path_value(use, &options->output); }
static bool flag_stats(Options *options, const Use *use) { return path_value(use, &options->stats); }
static bool flag_samples(Options *options, const Use *use) {
    return count_value(use, 1, MOST_SAMPLES, &options->samples);
}
static bool flag_shards(Options *options, const Use *use) { return count_value(use, 1, INT_MAX - 1, &options->shards); }
static bool flag_threads(Options *options, const Use *use) {
    return count_value(use, 0, MOST_THREADS, &options->threads);
}

static bool flag_port(Options *options, const Use *use) { return count_value(use, 0, UINT16_MAX, &options->port); }

static bool flag_frames(Options *options, const Use *use) {
    return frames_parse(&options->frames, use->value) || bad_value(use, "frames and rising ranges, such as 0-47,60");
}

static bool seconds_value(const Use *use, double *seconds, bool *is_given) {
    const char *unit = scan_number(use->value, seconds);
    *is_given = true;
    bool read = unit && (!*unit || strcmp(unit, "s") == 0);
    return (read && fabs(*seconds) <= 1e9) || bad_value(use, "a number of seconds from -1e9 to 1e9");
}

static bool flag_time(Options *options, const Use *use) {
    return seconds_value(use, &options->time, &options->has_time);
}
static bool flag_from(Options *options, const Use *use) {
    return seconds_value(use, &options->from, &options->has_from);
}
static bool flag_to(Options *options, const Use *use) { return seconds_value(use, &options->to, &options->has_to); }
static bool flag_count(Options *options, const Use *use) { return count_value(use, 1, INT32_MAX, &options->count); }
static bool flag_columns(Options *options, const Use *use) { return count_value(use, 1, INT32_MAX, &options->columns); }

static bool flag_title(Options *options, const Use *use) {
    options->title = use->value;
    return true;
}

static bool flag_size(Options *options, const Use *use) {
    const char *text = use->value;
    bool read = scan_count(&text, &options->width) && tolower((unsigned char)*text++) == 'x' &&
                scan_count(&text, &options->height) && !*text;
    return (read && options->width > 0 && options->height > 0) || bad_value(use, "a size such as 1920x1080");
}

static bool flag_shard(Options *options, const Use *use) {
    const char *text = use->value;
    bool read = scan_count(&text, &options->shard) && *text++ == '/' && scan_count(&text, &options->shard_count);
    return (read && !*text && options->shard < options->shard_count) ||
           bad_value(use, "I/N with I from 0 to N - 1, such as 0/4");
}

static bool flag_seed(Options *options, const Use *use) {
    double seed;
    if (!whole_value(use, 0, UINT32_MAX, &seed)) return false;
    options->seed = (uint32_t)seed;
    options->has_seed = true;
    return true;
}

static bool flag_define(Options *options, const Use *use) {
    const char *value;
    char *name = split_assignment(use->value, &value);
    if (!name) return bad_value(use, "NAME=VALUE");
    for (size_t i = 0; i < options->overrides.count; i++) {
        if (strcmp(options->overrides.items[i].name, name) != 0) continue;
        options->overrides.items[i].value = value;
        free(name);
        return true;
    }
    array_push(&options->overrides, (Override){name, value});
    return true;
}

static bool find_limit(const char *name, Limit *limit, Diags *diags) {
    Suggestion suggestion = {.word = name};
    for (*limit = 0; *limit < LIMIT_COUNT; ++*limit) {
        if (strcmp(limit_name(*limit), name) == 0) return true;
        suggest_offer(&suggestion, limit_name(*limit));
    }
    diag_error(diags, (Span){0}, "there is no limit `%s`", name);
    return suggest_hint(&suggestion, diags);
}

static bool flag_limit(Options *options, const Use *use) {
    Use amount = *use;
    char *name = split_assignment(use->value, &amount.value);
    if (!name) return bad_value(use, "NAME=N");
    Limit limit;
    bool done = find_limit(name, &limit, use->diags) && whole_value(&amount, 1, 1e15, &options->limits.most[limit]);
    free(name);
    return done;
}

#define SWITCH(field)                                                                                                  \
    static bool flag_##field(Options *options, const Use *use) {                                                       \
        (void)use;                                                                                                     \
        options->field = true;                                                                                         \
        return true;                                                                                                   \
    }
SWITCH(denoise)
SWITCH(draft)
SWITCH(resume)
SWITCH(quiet)
SWITCH(json)
SWITCH(trust)
SWITCH(dry_run)
SWITCH(wait)
SWITCH(finish)
SWITCH(ghost)
SWITCH(check)
SWITCH(help)
SWITCH(version)
#undef SWITCH

static const Flag flags[] = {
#define FLAG(id, group, name, letter, value_name, help) {FLAGS_##group, letter, "--" name, value_name, help, flag_##id},
#include "runtime/cli/flags.def"
#undef FLAG
};

static bool takes(const Syntax *syntax, const Flag *flag) { return (syntax->flags & flag->group) == flag->group; }

// The flag that an argument names. `attached` is the value in --name=VALUE or -xVALUE, or NULL.
static const Flag *find_any_flag(const char *argument, const char **attached) {
    size_t length = strcspn(argument, "=");
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (strlen(flag->name) == length && strncmp(flag->name, argument, length) == 0) {
            *attached = argument[length] ? argument + length + 1 : NULL;
            return flag;
        }
        if (flag->letter == argument[1] && (flag->value_name || !argument[2])) {
            *attached = argument[2] ? argument + 2 + (argument[2] == '=') : NULL;
            return flag;
        }
    }
    return NULL;
}

// The same, but of the rows with that name, the command's own if it has one.
static const Flag *find_flag(const Syntax *syntax, const char *argument, const char **attached) {
    const Flag *first = find_any_flag(argument, attached);
    for (const Flag *flag = first; flag && flag < flags + COUNT_OF(flags); flag++)
        if (takes(syntax, flag) && strcmp(flag->name, first->name) == 0) return flag;
    return first;
}

static bool unknown_flag(const Syntax *syntax, const char *argument, Diags *diags) {
    char *name = mem_string(argument);
    name[strcspn(name, "=")] = '\0';
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (takes(syntax, &flags[i])) suggest_offer(&suggestion, flags[i].name);
    diag_error(diags, (Span){0}, "unknown flag `%s`", name);
    suggest_hint(&suggestion, diags);
    free(name);
    return false;
}

// Moves `next` past the flag's value, if that is an argument of its own.
static bool read_flag(Options *options, const Syntax *syntax, char *const **next, char *const *end, Diags *diags) {
    const char *argument = **next;
    Use use = {.diags = diags};
    const Flag *flag = find_flag(syntax, argument, &use.value);
    if (!flag) return unknown_flag(syntax, argument, diags);
    char short_name[] = {'-', flag->letter, '\0'};
    use.name = argument[1] == '-' ? flag->name : short_name;
    if (!takes(syntax, flag)) return diag_error(diags, (Span){0}, "this command has no flag `%s`", use.name);
    if (!flag->value_name && use.value) return diag_error(diags, (Span){0}, "`%s` takes no value", use.name);
    if (flag->value_name && !use.value) {
        if (++*next == end || strncmp(**next, "--", 2) == 0)
            return diag_error(diags, (Span){0}, "`%s` needs a value: %s %s", use.name, use.name, flag->value_name);
        use.value = **next;
    }
    array_push(&options->given, (GivenFlag){flag->group, flag->name, use.value});
    return flag->apply(options, &use);
}

static bool is_flag(const Syntax *syntax, const char *argument) {
    if (argument[0] != '-' || !argument[1]) return false;
    if (!syntax->is_expression) return true;
    if (argument[1] == '-') return isalpha((unsigned char)argument[2]);
    const char *attached;
    const Flag *flag = find_flag(syntax, argument, &attached);
    return flag && takes(syntax, flag);
}

static bool check_combination(const Options *options, const Syntax *syntax, Diags *diags) {
    if (!syntax->operand)
        return !options->operands.count ||
               diag_error(diags, (Span){0}, "`%s` is not expected here", options->operands.items[0]);
    const char *second = strchr(syntax->operand, ' ');
    if (second && options->operands.count == 1) return diag_error(diags, (Span){0}, "no %s was given", second + 1);
    if (options->operands.count == 0 && !syntax->is_optional)
        return diag_error(diags, (Span){0}, "no %s was given", syntax->operand);
    if (options->operands.count > 1 && !syntax->repeats) {
        diag_error(diags, (Span){0}, "expected one %s, but `%s` follows it", syntax->operand,
                   options->operands.items[1]);
        return syntax->is_expression && diag_hint(diags, "put the expression in quotes");
    }
    if (options->ghost && (options->columns || options->title))
        return diag_error(diags, (Span){0}, "`--ghost` makes one view, without `--columns` or `--title`");
    if (options->has_from && options->has_to && options->to <= options->from)
        return diag_error(diags, (Span){0}, "`--to` must be above `--from`");
    if (options->has_time && options->frames.count)
        return diag_error(diags, (Span){0}, "`--time` and `--frames` cannot be used together");
    return true;
}

bool options_parse(Options *options, const Syntax *syntax, int count, char *const *arguments, Diags *diags) {
    *options = (Options){.limits = limits_default()};
    bool flags_ended = false;
    for (char *const *next = arguments, *const *end = arguments + count; next < end; next++) {
        if (!flags_ended && strcmp(*next, "--") == 0)
            flags_ended = true;
        else if (flags_ended && syntax->passes_rest)
            array_push(&options->passed, *next);
        else if (flags_ended || !is_flag(syntax, *next))
            array_push(&options->operands, *next);
        else if (!read_flag(options, syntax, &next, end, diags))
            return false;
    }
    return options->help || options->version || check_combination(options, syntax, diags);
}

void options_free(Options *options) {
    for (size_t i = 0; i < options->overrides.count; i++) free((char *)options->overrides.items[i].name);
    array_free(&options->overrides);
    array_free(&options->operands);
    array_free(&options->given);
    array_free(&options->passed);
    array_free(&options->frames);
}

bool options_next_flag(const Syntax *syntax, size_t *next, FlagHelp *flag) {
    while (*next < COUNT_OF(flags)) {
        const Flag *row = &flags[(*next)++];
        *flag = (FlagHelp){row->group, row->letter, row->name, row->value_name, row->help};
        if (takes(syntax, row)) return true;
    }
    return false;
}

void options_describe_operand(const Syntax *syntax, Text *out) {
    if (!syntax->operand) return;
    text_format(out, syntax->is_optional ? " [%s%s]" : " %s%s", syntax->operand, syntax->repeats ? "..." : "");
}

static void end_row(Text *out, size_t row_start, const char *help) {
    text_format(out, "%*s%s\n", HELP_COLUMN - (int)(out->length - row_start), "", help);
}

void options_describe(const Syntax *syntax, Text *out) {
    text_add(out, "Flags:\n");
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (!takes(syntax, flag)) continue;
        size_t start = out->length;
        if (flag->letter)
            text_format(out, "  -%c, ", flag->letter);
        else
            text_add(out, "      ");
        text_format(out, "%s %s", flag->name, flag->value_name ? flag->value_name : "");
        end_row(out, start, flag->help);
    }
    if (!(syntax->flags & FLAGS_SOURCE)) return;
    text_add(out, "\nLimits:\n");
    Limits limits = limits_default();
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        size_t start = out->length;
        text_format(out, "  %s=%.0f", limit_name(limit), limits.most[limit]);
        end_row(out, start, limit_subject(limit));
    }
}
