// The manual page, in roff.
#include "runtime/cli/usage.h"

static const char introduction[] =
    ".SH NAME\n"
    "anim \\- turn a script into path-traced pictures and animations\n"
    ".SH SYNOPSIS\n"
    ".B anim\n.I FILE\n.RI [ FLAGS ]\n.br\n"
    ".B anim\n.I COMMAND\n.RI [ ARGUMENTS ]\n.RI [ FLAGS ]\n.br\n"
    ".B anim help\n.RI [ COMMAND ]\n"
    ".SH DESCRIPTION\n"
    "A script describes a scene and how it changes with time.\n"
    "\\fBanim\\fR \\fIFILE\\fR is the same as \\fBanim render\\fR, and \\fBanim\\fR alone is \\fBanim repl\\fR.\n"
    "\\fBanim doc\\fR explains the language's names.\n";

static const char ending[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B ANIM_PATH\nFolders, separated by colons, that \\fBimport\\fR searches before the built-in library.\n"
    ".TP\n.B ANIM_DENOISER\n\\fBbuiltin\\fR uses the built-in filter even where Open Image Denoise is installed.\n"
    ".TP\n.B XDG_CACHE_HOME\nSimulations are kept in its \\fIanim\\fR folder; by default in \\fI~/.cache/anim\\fR.\n"
    ".TP\n.B XDG_STATE_HOME\nThe REPL's history is kept in its \\fIanim\\fR folder.\n"
    ".TP\n.B ANIM_GRAPHICS\nChooses how the REPL draws pictures in the terminal.\n"
    ".TP\n.B NO_COLOR\nIf set and not empty, diagnostics have no colour.\n"
    ".SH EXIT STATUS\n"
    "0 for success, 1 for an error in a script or a file, and 2 for bad usage.\n"
    ".SH FILES\n"
    "These are under the prefix of the installation, such as \\fI/usr\\fR or \\fI/usr/local\\fR.\n"
    ".TP\n.I share/anim/docs\nThe manual. Start with \\fItutorial.md\\fR.\n"
    ".TP\n.I share/anim/examples\nScripts to render and to copy from.\n"
    ".SH EXAMPLES\n"
    ".TP\n.B anim scene.anim \\-\\-draft \\-\\-time 1.5\nTake a fast look at one moment.\n"
    ".TP\n.B anim scene.anim \\-o film.mp4 \\-\\-resume\nMake a video, keeping the frames that are already there.\n"
    ".SH SEE ALSO\n"
    ".BR ffmpeg (1)\n";

// Adds plain text and ends the line. What is between backquotes becomes bold.
static void add_line(Text *out, const char *text) {
    bool is_bold = false;
    for (const char *c = text; *c; c++) {
        if (*c == '.' && (c == text || c[-1] == '\n')) text_add(out, "\\&"); // or it would start a request
        switch (*c) {
        case '`':
            is_bold = !is_bold;
            text_add(out, is_bold ? "\\fB" : "\\fR");
            break;
        case '-': text_add(out, "\\-"); break;
        case '\\': text_add(out, "\\e"); break;
        case '\'': text_add(out, "\\(aq"); break;
        default: text_format(out, "%c", *c);
        }
    }
    text_add(out, "\n");
}

// Frees the tag.
static void add_item(Text *out, Text *tag, const char *body) {
    text_add(out, ".TP\n");
    add_line(out, text_chars(tag));
    add_line(out, body);
    text_free(tag);
}

static void add_flag(Text *out, const FlagHelp *flag) {
    Text tag = {0};
    if (flag->letter) text_format(&tag, "`-%c`, ", flag->letter);
    text_format(&tag, "`%s`", flag->name);
    if (flag->value_name) text_format(&tag, " %s", flag->value_name);
    add_item(out, &tag, flag->help);
}

static void add_command(Text *out, const Command *command) {
    Text heading = {0};
    text_format(&heading, ".SS anim %s", command->name);
    options_describe_operand(&command->syntax, &heading);
    text_format(out, "%s\n", text_chars(&heading));
    text_free(&heading);
    add_line(out, command->details);
    FlagHelp flag;
    for (size_t next = 0; options_next_flag(&command->syntax, &next, &flag);)
        if (flag.group != FLAGS_GENERAL) add_flag(out, &flag);
}

void usage_man(const Usage *usage, Text *out) {
    text_format(out, ".TH ANIM 1 \"\" \"anim %s\" \"User Commands\"\n.nh\n.ad l\n%s", usage->version, introduction);
    text_add(out, ".SH OPTIONS\nEvery command has these flags, besides its own.\n");
    FlagHelp flag;
    for (size_t next = 0; options_next_flag(&(Syntax){.flags = FLAGS_GENERAL}, &next, &flag);) add_flag(out, &flag);
    text_add(out, ".SH COMMANDS\n");
    for (size_t i = 0; i < usage->command_count; i++) add_command(out, usage->commands[i]);
    text_add(out, ".SH LIMITS\nThese are the defaults, which \\fB\\-\\-limit\\fR changes.\n");
    Limits limits = limits_default();
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        Text tag = {0};
        text_format(&tag, "`%s`=%.0f", limit_name(limit), limits.most[limit]);
        add_item(out, &tag, limit_subject(limit));
    }
    text_add(out, ending);
}
