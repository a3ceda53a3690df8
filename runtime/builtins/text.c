// Making strings from values.
#include "runtime/builtins/text.h"

#include "runtime/builtins/support.h"
#include "runtime/vm/collections.h"

#include <string.h>

static bool check_length(Vm *vm, const Text *text) { return vm_check_limit(vm, LIMIT_STRING, (double)text->length); }

bool write_value(Vm *vm, Value value, Text *out) {
    value_print(vm, value, (size_t)fmin(vm->host.limits->most[LIMIT_STRING], 0x1p62), out);
    return check_length(vm, out);
}

static bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

size_t count_characters(const char *bytes, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++) count += starts_character(bytes[i]);
    return count;
}

// A string made from a signal would look as if it could change, and never would.
static bool check_plain(Vm *vm, Value value) {
    return value.type != TYPE_SIGNAL || vm_signal_error(vm, vm_span(vm), "a string", value);
}

// Frees the text, and gives it as a string if making it went well. As a path, it starts from where `head` does.
static bool finish_string(Vm *vm, bool ok, Text *text, Value head, Value *result) {
    ok = ok && check_length(vm, text);
    if (ok) {
        *result = value_string(vm, text_chars(text), text->length);
        result->string->origin = head.type == TYPE_STRING ? head.string->origin : vm_span(vm).start;
    }
    text_free(text);
    return ok;
}

static bool builtin_str(Vm *vm, const Value *args, Value *result) {
    Text text = {0};
    return finish_string(vm, check_plain(vm, args[0]) && write_value(vm, args[0], &text), &text, args[0], result);
}

static bool builtin_join(Vm *vm, const Value *args, Value *result) {
    const List *list = args[0].list;
    Text text = {0};
    bool ok = vm_check_limit(vm, LIMIT_LIST, (double)list_count(list));
    for (size_t i = 0; ok && i < list_count(list); i++) {
        if (i) text_add_bytes(&text, args[1].string->chars, args[1].string->length);
        ok = check_plain(vm, list_get(list, i)) && write_value(vm, list_get(list, i), &text);
    }
    return finish_string(vm, ok, &text, list_count(list) ? list_get(list, 0) : value_nil(), result);
}

// One %... of a pattern. It is parsed here and never handed to printf, so no pattern can misuse the C library.
typedef struct {
    bool is_left_aligned, is_zero_padded;
    char plus;            // what stands before a positive number, or 0
    int width, precision; // at most two digits; -1 if not given
    char letter;
} Placeholder;

static int parse_two_digits(const char **cursor) {
    int number = -1;
    for (int i = 0; i < 2 && **cursor >= '0' && **cursor <= '9'; i++)
        number = (i ? number * 10 : 0) + *(*cursor)++ - '0';
    return number;
}

// Starts after the % and leaves the cursor after the letter.
static bool parse_placeholder(Vm *vm, const char **cursor, Placeholder *out) {
    *out = (Placeholder){.precision = -1};
    for (; **cursor && strchr("-0+ ", **cursor); ++*cursor) {
        if (**cursor == '-')
            out->is_left_aligned = true;
        else if (**cursor == '0')
            out->is_zero_padded = true;
        else
            out->plus = **cursor;
    }
    out->width = parse_two_digits(cursor);
    if (**cursor == '.') {
        ++*cursor;
        out->precision = parse_two_digits(cursor);
    }
    out->letter = *(*cursor)++;
    if (out->letter && strchr("sdfeg", out->letter)) return true;
    vm_error_at(vm, vm_argument_span(vm, 0), "a `%%` in the pattern must end in s, d, f, e or g");
    return diag_hint(vm->host.diags, "write `%%%%` for a percent sign; a width or a precision can be up to 99");
}

static void add_padding(Text *out, const char *filler, const Placeholder *placeholder, size_t used) {
    for (; (ptrdiff_t)used < placeholder->width; used++) text_add(out, filler);
}

// `sign` is empty or one character.
static void add_aligned(Text *out, const Placeholder *placeholder, const char *sign, const Text *body) {
    size_t used = strlen(sign) + count_characters(body->chars, body->length);
    bool pads_before = !placeholder->is_left_aligned;
    if (pads_before && !placeholder->is_zero_padded) add_padding(out, " ", placeholder, used);
    text_add(out, sign);
    if (pads_before && placeholder->is_zero_padded) add_padding(out, "0", placeholder, used);
    text_add_bytes(out, text_chars(body), body->length);
    if (!pads_before) add_padding(out, " ", placeholder, used);
}

static void add_number(Text *out, const Placeholder *placeholder, double number) {
    Text digits = {0};
    switch (placeholder->letter) {
    case 'd': text_format(&digits, "%0*.0f", placeholder->precision, fabs(round(number))); break;
    case 'f': text_format(&digits, "%.*f", placeholder->precision, fabs(number)); break;
    case 'e': text_format(&digits, "%.*e", placeholder->precision, fabs(number)); break;
    default: text_format(&digits, "%.*g", placeholder->precision, fabs(number)); break;
    }
    bool is_negative = number < 0 && strspn(digits.chars, "0.") < digits.length; // never "-0.00"
    add_aligned(out, placeholder, is_negative ? "-" : (char[]){placeholder->plus, 0}, &digits);
    text_free(&digits);
}

static bool add_numbers(Vm *vm, Text *out, const Placeholder *placeholder, Value value) {
    if (value.type < TYPE_NUMBER || value.type > TYPE_VEC3) {
        vm_type_error(vm, vm_span(vm), (char[]){'%', placeholder->letter, 0}, IS(NUMBER) | IS(VEC2) | IS(VEC3), value);
        return diag_hint(vm->host.diags, "`%%s` takes any value");
    }
    int width = type_width(value.type);
    for (int i = 0; i < width; i++) {
        if (width > 1) text_add(out, i ? ", " : "(");
        add_number(out, placeholder, value.vector[i]);
    }
    if (width > 1) text_add(out, ")");
    return true;
}

// The bytes that the first `most` characters take.
static size_t prefix_length(const Text *text, int most) {
    for (size_t i = 0; i < text->length; i++)
        if (starts_character(text->chars[i]) && most-- == 0) return i;
    return text->length;
}

static bool add_printed(Vm *vm, Text *out, const Placeholder *placeholder, Value value) {
    Text printed = {0};
    bool ok = write_value(vm, value, &printed);
    if (placeholder->precision >= 0) printed.length = prefix_length(&printed, placeholder->precision);
    if (ok) add_aligned(out, placeholder, "", &printed);
    text_free(&printed);
    return ok && check_length(vm, out);
}

static bool add_formatted(Vm *vm, Text *out, const char *pattern, const List *values) {
    size_t used = 0, count = list_count(values);
    for (const char *percent; (percent = strchr(pattern, '%'));) {
        text_add_bytes(out, pattern, (size_t)(percent - pattern));
        pattern = percent + 1;
        if (*pattern == '%') {
            text_add_bytes(out, pattern++, 1);
            continue;
        }
        Placeholder placeholder;
        if (!parse_placeholder(vm, &pattern, &placeholder)) return false;
        if (used == count) return vm_error(vm, "the pattern needs more values than the %zu given", count);
        Value value = list_get(values, used++);
        if (!check_plain(vm, value)) return false;
        if (!(placeholder.letter == 's' ? add_printed : add_numbers)(vm, out, &placeholder, value)) return false;
    }
    text_add(out, pattern);
    if (used == count) return true;
    vm_error(vm, "the pattern has a place for %zu of the %zu values given", used, count);
    return diag_hint(vm->host.diags, "mark each place with `%%s`, or for a number `%%d` or `%%.2f`");
}

static bool builtin_format(Vm *vm, const Value *args, Value *result) {
    Text text = {0};
    const char *pattern = args[0].string->chars;
    const List *values = args[1].list;
    Value head = strncmp(pattern, "%s", 2) == 0 && list_count(values) ? list_get(values, 0) : args[0];
    return finish_string(vm, add_formatted(vm, &text, pattern, values), &text, head, result);
}

static const Builtin rows[] = {
#include "runtime/builtins/text.def"
};
const BuiltinGroup text_builtins = {"text", rows, COUNT_OF(rows)};
