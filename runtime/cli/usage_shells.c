// Completions for bash, zsh and fish. The name that the tables give to a value decides what is offered for it.
#include "runtime/cli/usage.h"

#include <string.h>

typedef enum { OFFER_NOTHING, OFFER_FILES, OFFER_SCRIPTS, OFFER_LIMITS } Offer;

static Offer value_offer(const FlagHelp *flag) {
    if (strcmp(flag->name, "--limit") == 0) return OFFER_LIMITS;
    return strcmp(flag->value_name, "PATH") == 0 || strcmp(flag->value_name, "FILE") == 0 ? OFFER_FILES : OFFER_NOTHING;
}

static Offer operand_offer(const Syntax *syntax) {
    return syntax->operand && strncmp(syntax->operand, "FILE", 4) == 0 ? OFFER_SCRIPTS : OFFER_NOTHING;
}

// Adds text for use between single quotes, with a backslash before each of the `special` characters.
static void add_quoted(Text *out, const char *text, const char *special) {
    for (const char *c = text; *c; c++)
        if (*c == '\'')
            text_add(out, "'\\''");
        else
            text_format(out, "%s%c", strchr(special, *c) ? "\\" : "", *c);
}

// Each name follows a space.
static void add_command_names(const Usage *usage, Text *out) {
    for (size_t i = 0; i < usage->command_count; i++) text_format(out, " %s", usage->commands[i]->name);
}

static void add_limit_names(Text *out, const char *suffix) {
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) text_format(out, " %s%s", limit_name(limit), suffix);
}

// bash

static const char *const bash_offers[] = {"nothing", "files", "scripts", "limits"};

// Bash makes a word of each `=`, and needs nothing from the bash-completion package for this.
static const char bash_ending[] =
    "    esac\n"
    "    [[ $word == = ]] && word=\n"
    "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD-2]}\n"
    "    for pair in $values; do [[ ${pair%:*} == \"$before\" ]] && offer=${pair#*:} flags=; done\n"
    "    [[ $flags && ${COMP_WORDS[COMP_CWORD-1]} == = ]] && offer=nothing\n"
    "    [[ $flags && $word == -* ]] && offer=flags\n"
    "    mapfile -t COMPREPLY < <(\n"
    "        case $offer in\n"
    "        flags) compgen -W \"$flags\" -- \"$word\" ;;\n"
    "        limits) compgen -S = -W \"$limits\" -- \"$word\" ;;\n"
    "        commands) compgen -W \"$commands\" -- \"$word\" ;;\n"
    "        esac\n"
    "        ((COMP_CWORD == 1)) && compgen -W \"$commands help\" -- \"$word\")\n"
    "    case $offer in\n"
    "    limits) compopt -o nospace ;;\n"
    "    files) compopt -o default ;;\n"
    "    scripts)\n"
    "        compopt -o filenames\n"
    "        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -o plusdirs -f -X '!*.anim' -- \"$word\") ;;\n"
    "    esac\n"
    "    return 0\n"
    "}\n"
    "complete -F _anim anim\n";

static void add_bash_case(Text *out, const char *pattern, const Syntax *syntax) {
    FlagHelp flag;
    text_format(out, "    %s)\n        offer=%s\n        flags='", pattern, bash_offers[operand_offer(syntax)]);
    for (size_t next = 0; options_next_flag(syntax, &next, &flag);) text_format(out, " %s", flag.name);
    text_add(out, "'\n        values='");
    for (size_t next = 0; options_next_flag(syntax, &next, &flag);) {
        if (!flag.value_name) continue;
        const char *offer = bash_offers[value_offer(&flag)];
        text_format(out, " %s:%s", flag.name, offer);
        if (flag.letter) text_format(out, " -%c:%s", flag.letter, offer);
    }
    text_add(out, "' ;;\n");
}

void usage_bash(const Usage *usage, Text *out) {
    text_add(out, "# Written by `anim help --bash`.\n"
                  "_anim() {\n"
                  "    local IFS=$' \\t\\n' word=$2 before=${COMP_WORDS[COMP_CWORD-1]} offer flags values pair\n"
                  "    local commands='");
    add_command_names(usage, out);
    text_add(out, "'\n    local limits='");
    add_limit_names(out, "");
    text_add(out, "'\n    case ${COMP_WORDS[COMP_CWORD > 1]} in\n"
                  "    help) ((COMP_CWORD == 2)) && offer=commands ;;\n");
    for (size_t i = 0; i < usage->command_count; i++)
        add_bash_case(out, usage->commands[i]->name, &usage->commands[i]->syntax);
    add_bash_case(out, "*", &usage->implied->syntax);
    text_add(out, bash_ending);
}

// zsh

static const char *const zsh_offers[] = {" ", "_files", "_files -g \"*.anim(-.)\"", "{compadd -S = -a limits}"};

// `forms` is the mark that tells _arguments where the value may be.
static void add_zsh_flag(Text *out, const FlagHelp *flag, const char *name, const char *forms) {
    text_format(out, " \\\n        '*%s%s[", name, flag->value_name ? forms : "");
    add_quoted(out, flag->help, "[]\\");
    text_add(out, "]");
    if (flag->value_name) {
        text_add(out, ":");
        add_quoted(out, flag->value_name, ":\\");
        text_format(out, ":%s", zsh_offers[value_offer(flag)]);
    }
    text_add(out, "'");
}

static void add_zsh_case(Text *out, const char *pattern, const Syntax *syntax) {
    text_format(out, "%s) _arguments -S", pattern);
    FlagHelp flag;
    for (size_t next = 0; options_next_flag(syntax, &next, &flag);) {
        add_zsh_flag(out, &flag, flag.name, "=");
        if (flag.letter) add_zsh_flag(out, &flag, (char[]){'-', flag.letter, '\0'}, "+");
    }
    if (syntax->operand)
        text_format(out, " \\\n        '%s:%s:%s'", syntax->repeats ? "*" : "", syntax->operand,
                    zsh_offers[operand_offer(syntax)]);
    text_add(out, " ;;\n");
}

void usage_zsh(const Usage *usage, Text *out) {
    text_add(out, "#compdef anim\n# Written by `anim help --zsh`.\nlocal -a limits=(");
    add_limit_names(out, "");
    text_add(out, " )\nlocal -a subcommands=(\n    'help:list the commands, or the flags of one'\n");
    for (size_t i = 0; i < usage->command_count; i++) {
        text_format(out, "    '%s:", usage->commands[i]->name);
        add_quoted(out, usage->commands[i]->summary, "\\");
        text_add(out, "'\n");
    }
    text_format(out,
                ")\nlocal chosen=\n"
                "if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then\n"
                "    _alternative 'commands:command:{_describe command subcommands}' 'files:script:%s'\n"
                "    return\n"
                "elif ((${subcommands[(I)${(b)words[2]}:*]})); then\n"
                "    chosen=$words[2]\n"
                "    shift words\n"
                "    ((CURRENT--))\n"
                "fi\n"
                "case $chosen in\n"
                "help) ((CURRENT == 2)) && _describe command subcommands ;;\n",
                zsh_offers[OFFER_SCRIPTS]);
    for (size_t i = 0; i < usage->command_count; i++)
        add_zsh_case(out, usage->commands[i]->name, &usage->commands[i]->syntax);
    add_zsh_case(out, "*", &usage->implied->syntax);
    text_add(out, "esac\n");
}

// fish

static const char *const fish_offers[] = {"-f", "-F", "-a '(__anim_scripts)'", "-f -a '(__anim_limits)'"};

static void add_fish_description(Text *out, const char *description) {
    text_add(out, " -d '");
    add_quoted(out, description, "\\");
    text_add(out, "'\n");
}

static void add_fish_command(Text *out, const Command *command) {
    text_format(out, "\ncomplete -c anim -n __anim_wants_command -a %s", command->name);
    add_fish_description(out, command->summary);
    if (operand_offer(&command->syntax) == OFFER_SCRIPTS)
        text_format(out, "complete -c anim -n '__anim_runs %s' %s\n", command->name, fish_offers[OFFER_SCRIPTS]);
    FlagHelp flag;
    for (size_t next = 0; options_next_flag(&command->syntax, &next, &flag);) {
        text_format(out, "complete -c anim -n '__anim_runs %s' -l %s", command->name, flag.name + 2);
        if (flag.letter) text_format(out, " -s %c", flag.letter);
        if (flag.value_name) text_format(out, " -r %s", fish_offers[value_offer(&flag)]);
        add_fish_description(out, flag.help);
    }
}

void usage_fish(const Usage *usage, Text *out) {
    text_add(out, "# Written by `anim help --fish`.\n"
                  "function __anim_runs\n"
                  "    set -l chosen (commandline -opc)[2]\n"
                  "    contains -- \"$chosen\" help");
    add_command_names(usage, out);
    text_format(out, "; or set chosen %s\n    test $chosen = $argv[1]\nend\n", usage->implied->name);
    text_add(out, "function __anim_wants_command\n"
                  "    contains -- (string join ' ' -- x (commandline -opc)[2..-1]) x 'x help'\n"
                  "end\n"
                  "function __anim_scripts\n"
                  "    __fish_complete_path (commandline -ct) | string match -r '^[^\\t]*(?:\\.anim|/)(?=\\t|$)'\n"
                  "end\n"
                  "function __anim_limits\n"
                  "    printf '%s\\n'");
    add_limit_names(out, "=");
    text_add(out, "\nend\n\ncomplete -c anim -f\n"
                  "complete -c anim -n __anim_wants_command -a help -d 'list the commands, or the flags of one'\n");
    for (size_t i = 0; i < usage->command_count; i++) add_fish_command(out, usage->commands[i]);
}
