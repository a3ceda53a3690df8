#include "runtime/cli/text_graph.h"

#include "lang/base/utf8.h"
#include "runtime/math/quat.h"
#include "runtime/signal/reentry.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_CHANNELS = 7,
    MOST_CELLS = 60,
    MOST_SAMPLES = 2 * MOST_CELLS + 1, // a cell is 2 dots wide and 4 high
    MOST_ROWS = 5,
    MARGIN = 25, // the most cells that a name, a value and the axis take
    USUAL_SECONDS = 4,
};

// Long enough for most keys, and uneven, so that a signal with a round period does not seem to stand still.
static const double PROBED_SECONDS = 11.317;

typedef struct {
    const char *name;
    double samples[MOST_SAMPLES];
    double least, most; // of those that are finite; least > most if none is
} Channel;

typedef struct {
    Channel channels[MOST_CHANNELS];
    int channel_count, sample_count;
} Traces;

static int name_channels(Type type, Channel *channels) {
    static const char *const names[TYPE_COUNT][MOST_CHANNELS] = {
        [TYPE_BOOL] = {""},
        [TYPE_NUMBER] = {""},
        [TYPE_VEC2] = {"x", "y"},
        [TYPE_VEC3] = {"x", "y", "z"},
        [TYPE_QUAT] = {"w", "x", "y", "z"},
        [TYPE_TRANSFORM] = {"x", "y", "z", "degrees", "scale.x", "scale.y", "scale.z"},
    };
    int count = 0;
    for (; count < MOST_CHANNELS && names[type][count]; count++)
        channels[count] = (Channel){.name = names[type][count], .least = INFINITY, .most = -INFINITY};
    return count;
}

// Puts a transform's channels in place of its components.
static void split_transform(double v[MAX_WIDTH]) {
    Trs t =
        trs_from_affine(&(Affine){{v[0], v[1], v[2]}, {v[3], v[4], v[5]}, {v[6], v[7], v[8]}, {v[9], v[10], v[11]}});
    double degrees = vec3_length(quat_to_turn(t.rotate)) * 180 / M_PI;
    double parts[] = {t.translate.x, t.translate.y, t.translate.z, degrees, t.scale.x, t.scale.y, t.scale.z};
    for (int i = 0; i < MOST_CHANNELS; i++) v[i] = parts[i];
}

static bool trace(Vm *vm, Value signal, double seconds, int sample_count, Traces *traces) {
    Scalar components[MAX_WIDTH];
    int width = value_scalars(vm, signal, components);
    traces->channel_count = name_channels(value_type(signal), traces->channels);
    traces->sample_count = sample_count;
    for (int i = 0; i < sample_count; i++) {
        double values[MAX_WIDTH] = {0}, time = seconds * i / (sample_count - 1);
        for (int k = 0; k < width; k++) values[k] = scalar_at(vm->graph, components[k], time);
        if (graph_failed(vm->graph) || (vm->host.interrupted && *vm->host.interrupted)) return false;
        if (value_type(signal) == TYPE_TRANSFORM) split_transform(values);
        for (int k = 0; k < traces->channel_count; k++) {
            Channel *channel = &traces->channels[k];
            channel->samples[i] = values[k];
            if (!isfinite(values[k])) continue;
            channel->least = fmin(channel->least, values[k]);
            channel->most = fmax(channel->most, values[k]);
        }
    }
    return true;
}

// By more than rounding.
static bool varies(const Channel *channel) {
    return channel->most - channel->least > 1e-12 * fmax(fabs(channel->least), fabs(channel->most));
}

// Whether a sample of `traces` is, to the eye, what the probe ends with.
static bool has_arrived(const Traces *traces, int sample, const Traces *probe) {
    for (int i = 0; i < probe->channel_count; i++) {
        const Channel *channel = &probe->channels[i];
        double away = fabs(traces->channels[i].samples[sample] - channel->samples[probe->sample_count - 1]);
        if (varies(channel) && away > 1e-3 * (channel->most - channel->least)) return false;
    }
    return true;
}

static bool choose_seconds(Vm *vm, Value signal, double *seconds) {
    Traces probe, ends;
    if (!trace(vm, signal, PROBED_SECONDS, MOST_SAMPLES, &probe)) return false;
    int last_away = MOST_SAMPLES - 1;
    while (last_away >= 0 && has_arrived(&probe, last_away, &probe)) last_away--;
    double rest = floor(PROBED_SECONDS * last_away / (MOST_SAMPLES - 1)) + 1;
    *seconds = USUAL_SECONDS;
    if (last_away < 0 || rest > PROBED_SECONDS - 1) return true;
    if (!trace(vm, signal, rest, 2, &ends)) return false;
    *seconds = has_arrived(&ends, 1, &probe) ? rest : rest + 1;
    return true;
}

// In dots from the top.
static int height_of(const Channel *channel, int sample, int rows) {
    double share = (channel->most / 2 - channel->samples[sample] / 2) / (channel->most / 2 - channel->least / 2);
    return (int)lround(fmin(fmax(share, 0), 1) * (4 * rows - 1));
}

// Each column of dots joins one sample to the next.
static void plot(const Channel *channel, int cells, int rows, uint8_t dots[MOST_ROWS][MOST_CELLS]) {
    static const uint8_t bits[2][4] = {{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}};
    for (int x = 0; x < 2 * cells; x++) {
        if (!isfinite(channel->samples[x])) continue;
        int y = height_of(channel, x, rows),
            next = isfinite(channel->samples[x + 1]) ? height_of(channel, x + 1, rows) : y;
        do {
            dots[y / 4][x / 2] |= bits[x % 2][y % 4];
            y += (next > y) - (next < y);
        } while (y != next);
    }
}

typedef struct {
    char text[24];
} Label;

static Label label_of(const Channel *channel, double value, bool is_bool) {
    Label label;
    if (varies(channel) && fabs(value) < 1e-9 * (channel->most / 2 - channel->least / 2)) value = 0;
    if (is_bool)
        snprintf(label.text, sizeof label.text, "%s", value != 0 ? "true" : "false");
    else if (!isfinite(value))
        snprintf(label.text, sizeof label.text, "not finite");
    else
        snprintf(label.text, sizeof label.text, "%.4g", value + 0.0);
    return label;
}

typedef struct {
    int name_width, label_width, cells, rows;
    bool is_bool;
} Layout;

static void draw_channel(const Channel *channel, const Layout *layout, Text *out) {
    int rows = varies(channel) ? layout->rows : 1;
    uint8_t dots[MOST_ROWS][MOST_CELLS] = {0};
    if (varies(channel)) plot(channel, layout->cells, rows, dots);
    for (int row = 0; row < rows; row++) {
        bool is_labelled = row == 0 || row == rows - 1;
        Label label = label_of(channel, row ? channel->least : channel->most, layout->is_bool);
        text_format(out, "%-*s  %*s %s", layout->name_width, row ? "" : channel->name, layout->label_width,
                    is_labelled ? label.text : "", is_labelled ? "┤" : "│");
        if (!varies(channel)) text_add(out, " throughout");
        int used = layout->cells;
        while (used && !dots[row][used - 1]) used--;
        for (int x = 0; x < used; x++) utf8_append(out, dots[row][x] ? 0x2800U + dots[row][x] : ' ');
        text_add(out, "\n");
    }
}

static void widen(int *width, const char *text) { *width = (int)fmax(*width, (double)strlen(text)); }

bool text_graph(Vm *vm, Value signal, double seconds, int columns, Text *out) {
    Traces traces;
    if (!(seconds > 0 && isfinite(seconds)) && !choose_seconds(vm, signal, &seconds)) return false;
    Layout layout = {.cells = (int)fmin(fmax(columns, 40) - MARGIN, MOST_CELLS),
                     .rows = value_type(signal) == TYPE_NUMBER ? MOST_ROWS : 2,
                     .is_bool = value_type(signal) == TYPE_BOOL};
    if (!trace(vm, signal, seconds, 2 * layout.cells + 1, &traces)) return false;
    for (const Channel *channel = traces.channels; channel < traces.channels + traces.channel_count; channel++) {
        widen(&layout.name_width, channel->name);
        widen(&layout.label_width, label_of(channel, channel->least, layout.is_bool).text);
        widen(&layout.label_width, label_of(channel, channel->most, layout.is_bool).text);
    }
    for (int i = 0; i < traces.channel_count; i++) draw_channel(&traces.channels[i], &layout, out);
    text_format(out, "%*s0 s%*.4g s\n", layout.name_width + layout.label_width + 4, "", layout.cells - 5, seconds);
    return true;
}
