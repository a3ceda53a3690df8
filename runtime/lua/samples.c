#include "runtime/lua/samples.h"

#include "lang/base/hash.h"
#include "runtime/lua/parcel.h"
#include "runtime/lua/purity.h"
#include "runtime/lua/worker.h"
#include "runtime/signal/reentry.h"
#include "runtime/signal/wide.h"

enum { MOST_UNPACKED_VALUES = 1 << 19 }; // that a worker keeps, besides the parcel in use

// One call with signals: the data of its extern. Immutable once it is in the graph.
typedef struct {
    size_t references;
    Samplers *samplers;
    Vm *vm;
    Parcel *parcel; // a sequence: the function, then its arguments, with nil for each signal
    size_t argument_count, signal_count;
    struct {
        size_t position;
        Type type;
    } signals[MAX_EXTERN_WIDTH];
    int width;   // of the signals together
    Type result; // nil until the trial
    Span span;
    char name[sizeof((LuaFunction){0}.name)];
} Job;

// A worker, and the parcels that it has unpacked.
typedef struct {
    Worker *worker;
    Bridge *bridge;
    const Job *job; // that is running
    size_t unpacked_values;
} Sampler;

struct Samplers {
    Vm *vm;
    ARRAY(Sampler *) idle; // under the graph's lock
};

// Their addresses are keys in a worker's registry: of its Sampler, and of a table of {values, watch} by digest.
static const char sampler_key, unpacked_key;

// Samples in doubles, or else in floats.
typedef struct {
    Sampler *sampler;
    size_t count, index;
    const double *numbers;
    double *answers;
    const float *const *arguments;
    float *const *results;
    Type found; // of the last result
} Run;

// The stack of unpack.
enum { SAMPLER = 1, UNPACKED, ENTRY };

static int call_script(lua_State *lua) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &sampler_key);
    const Job *job = ((const Sampler *)lua_touserdata(lua, -1))->job;
    lua_pop(lua, 1);
    return worker_call_main(lua, job->vm,
                            parcel_function(job->parcel, (size_t)lua_tointeger(lua, lua_upvalueindex(1))));
}

// Gives the job's values and the watch over them.
static int unpack(lua_State *lua) {
    Sampler *sampler = lua_touserdata(lua, SAMPLER);
    const Parcel *parcel = sampler->job->parcel;
    lua_Integer key = (lua_Integer)parcel_digest(parcel);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &unpacked_key);
    if (!lua_istable(lua, UNPACKED) || lua_rawgeti(lua, UNPACKED, key) == LUA_TNIL) {
        lua_settop(lua, UNPACKED);
        if (!sampler->unpacked_values || sampler->unpacked_values > MOST_UNPACKED_VALUES) {
            sampler->unpacked_values = 0;
            lua_newtable(lua);
            lua_copy(lua, -1, UNPACKED);
            lua_rawsetp(lua, LUA_REGISTRYINDEX, &unpacked_key);
            lua_pushlightuserdata(lua, sampler);
            lua_rawsetp(lua, LUA_REGISTRYINDEX, &sampler_key);
        }
        sampler->unpacked_values += parcel_size(parcel);
        lua_createtable(lua, 2, 0);
        parcel_unpack(lua, sampler->bridge, parcel, call_script);
        purity_watch(lua);
        lua_rawseti(lua, ENTRY, 2);
        lua_rawseti(lua, ENTRY, 1);
        lua_pushvalue(lua, ENTRY);
        lua_rawseti(lua, UNPACKED, key);
    }
    lua_rawgeti(lua, ENTRY, 1);
    lua_rawgeti(lua, ENTRY, 2);
    return 2;
}

// What a worker's stack holds while a job runs.
enum { BASE_VALUES = 1, BASE_WATCH };

static Value read_signal(const Run *run, Type type, int first) {
    Scalar components[MAX_WIDTH];
    for (int i = 0; i < type_width(type); i++)
        components[i] = scalar(run->numbers ? run->numbers[first + i] : run->arguments[first + i][run->index]);
    if (type == TYPE_NUMBER) return value_number(components[0].number);
    return value_from_scalars(run->sampler->bridge->vm, type, components);
}

static void write_result(lua_State *lua, Run *run) {
    Bridge *bridge = run->sampler->bridge;
    Type wanted = run->sampler->job->result;
    Value value = value_number(lua_tonumber(lua, -1));
    if (lua_type(lua, -1) != LUA_TNUMBER && !crossing_read(bridge, lua, -1, "the result", &value))
        failure_raise(bridge, lua);
    Scalar components[MAX_WIDTH];
    int width = value.type == TYPE_SIGNAL ? 0 : value_scalars(bridge->vm, value, components);
    run->found = value.type;
    if (!width || (wanted != TYPE_NIL && value.type != wanted)) {
        TypeDescription found = described(value);
        value_release(bridge->vm, value);
        if (wanted != TYPE_NIL)
            luaL_error(lua, "this function gave %s for one sample, but a %s in its trial call", found.text,
                       type_name(wanted));
        luaL_error(lua, "a function that runs per sample must give a bool, number, vector, quat or transform, not %s",
                   found.text);
    }
    value_release(bridge->vm, value);
    for (int i = 0; i < width; i++) {
        if (run->numbers)
            run->answers[i] = components[i].number;
        else
            run->results[i][run->index] = (float)components[i].number;
    }
}

// The arguments are the Run and the job's values.
static int run_sample(lua_State *lua) {
    Run *run = lua_touserdata(lua, 1);
    const Job *job = run->sampler->job;
    luaL_checkstack(lua, (int)job->argument_count + LUA_MINSTACK, "too many arguments");
    lua_rawgeti(lua, 2, 1);
    int first = 0;
    for (size_t i = 0, next = 0; i < job->argument_count; i++) {
        if (next == job->signal_count || job->signals[next].position != i) {
            lua_rawgeti(lua, 2, (lua_Integer)i + 2);
            continue;
        }
        Type type = job->signals[next++].type;
        crossing_return(run->sampler->bridge, lua, read_signal(run, type, first));
        first += type_width(type);
    }
    lua_call(lua, (int)job->argument_count, 1);
    write_result(lua, run);
    return 0;
}

// The arguments are the Run and the job's watch.
static int check_purity(lua_State *lua) {
    purity_check(lua, 2, ((const Run *)lua_touserdata(lua, 1))->count);
    return 0;
}

static bool call_with(Run *run, lua_CFunction function, int argument, SandboxError *error) {
    const Bridge *bridge = run->sampler->bridge;
    lua_pushcfunction(bridge->lua, function);
    lua_pushlightuserdata(bridge->lua, run);
    lua_pushvalue(bridge->lua, argument);
    return sandbox_call(bridge->sandbox, 2, 0, error);
}

// An error that arose in no line of Lua is shown where the function starts.
static void place_at_function(lua_State *lua, SandboxError *error) {
    lua_Debug about;
    lua_rawgeti(lua, BASE_VALUES, 1);
    lua_getinfo(lua, ">S", &about);
    if (about.source[0] != '@') return;
    snprintf(error->file, sizeof error->file, "%s", about.source + 1);
    error->line = about.linedefined;
}

// Each sample is a call of its own, so that the limit on instructions does not depend on the batch.
static bool run_samples(Run *run, SandboxError *error) {
    Bridge *bridge = run->sampler->bridge;
    if (!sandbox_protect(bridge->sandbox, unpack, run->sampler, error)) return false;
    bool succeeded = true;
    for (; succeeded && run->index < run->count; run->index++)
        succeeded = call_with(run, run_sample, BASE_VALUES, error);
    succeeded = succeeded && call_with(run, check_purity, BASE_WATCH, error);
    if (!succeeded && !error->file[0]) place_at_function(bridge->lua, error);
    lua_settop(bridge->lua, 0);
    crossing_release(bridge, 0);
    diags_free(bridge->vm->host.diags);
    return succeeded;
}

static void sampler_destroy(Sampler *sampler) {
    worker_destroy(sampler->worker);
    free(sampler);
}

// NULL if the graph has failed.
static Sampler *borrow_sampler(Samplers *samplers) {
    Graph *graph = samplers->vm->graph;
    Sampler *sampler = NULL;
    graph_lock(graph);
    if (!graph_is_failing(graph) && samplers->idle.count) {
        sampler = array_pop(&samplers->idle);
    } else if (!graph_is_failing(graph)) {
        Worker *worker = worker_create(samplers->vm);
        if (worker) {
            sampler = mem_alloc(1, sizeof *sampler);
            *sampler = (Sampler){.worker = worker, .bridge = worker_bridge(worker)};
        } else {
            graph_fail(graph);
        }
    }
    graph_unlock(graph);
    return sampler;
}

static void report(const Job *job, const Bridge *bridge, SandboxError *error) {
    if (error->recorded) snprintf(error->message, sizeof error->message, "interrupted");
    error->recorded = false;
    const Diag *raised = bridge->pending.list.count ? bridge->pending.list.items : NULL;
    if (raised && raised->hint && strcmp(raised->message, error->message) == 0)
        snprintf(error->hint, sizeof error->hint, "%s", raised->hint);
    sandbox_report(job->vm, error);
    Diags *diags = job->vm->host.diags;
    if (job->span.start)
        diag_note(diags, job->span, "`%s` is called with a signal here, so it runs per sample", job->name);
}

// False once the graph has failed, here or elsewhere.
static bool run_job(const Job *job, Run *run) {
    Sampler *sampler = run->sampler = borrow_sampler(job->samplers);
    if (!sampler) return false;
    sampler->job = job;
    SandboxError error;
    bool succeeded = run_samples(run, &error);
    Graph *graph = job->vm->graph;
    graph_lock(graph);
    if (succeeded) {
        array_push(&job->samplers->idle, sampler);
    } else {
        if (!graph_is_failing(graph)) report(job, sampler->bridge, &error);
        graph_fail(graph);
        sampler_destroy(sampler); // its copies may have been changed
    }
    graph_unlock(graph);
    return succeeded;
}

static void sample_plain(void *data, const double *arguments, double *results) {
    const Job *job = data;
    if (run_job(job, &(Run){.count = 1, .numbers = arguments, .answers = results})) return;
    memset(results, 0, (size_t)type_width(job->result) * sizeof *results);
}

static void sample_batch(void *data, size_t count, const float *const *arguments, float *const *results) {
    const Job *job = data;
    if (run_job(job, &(Run){.count = count, .arguments = arguments, .results = results})) return;
    for (int i = 0; i < type_width(job->result); i++) memset(results[i], 0, count * sizeof **results);
}

static void retain(void *data) { ((Job *)data)->references++; }

static void release(void *data) {
    Job *job = data;
    if (--job->references) return;
    parcel_destroy(job->vm, job->parcel);
    free(job);
}

typedef struct {
    Bridge *bridge;
    Job *job;
    Value function;
    const Value *args;
} Packing;

static int pack(lua_State *lua) {
    const Packing *packing = lua_touserdata(lua, 1);
    lua_newtable(lua);
    crossing_push(packing->bridge, lua, packing->function);
    lua_rawseti(lua, -2, 1);
    for (size_t i = 0; i < packing->job->argument_count; i++) {
        if (packing->args[i].type == TYPE_SIGNAL) continue;
        crossing_push(packing->bridge, lua, packing->args[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 2);
    }
    parcel_pack(lua, packing->bridge, packing->job->parcel);
    return 0;
}

static bool pack_job(Bridge *bridge, Job *job, Value function, const Value *args) {
    SandboxError error;
    return sandbox_protect(bridge->sandbox, pack, &(Packing){bridge, job, function, args}, &error) ||
           failure_report(bridge, &error, job->name, job->span);
}

static bool gather_signals(Job *job, const Value *args, Scalar *components) {
    for (size_t i = 0; i < job->argument_count; i++) {
        if (args[i].type != TYPE_SIGNAL) continue;
        Type type = value_type(args[i]);
        if (job->width + type_width(type) > MAX_EXTERN_WIDTH)
            return vm_error(job->vm, "the signals given to a Lua function may have at most %d components in all",
                            MAX_EXTERN_WIDTH);
        job->signals[job->signal_count].position = i;
        job->signals[job->signal_count++].type = type;
        job->width += value_scalars(job->vm, args[i], components + job->width);
    }
    return true;
}

// Fixes the result's type, with inputs that real samples could have.
static bool try_job(Job *job, const Scalar *components) {
    Substitution typical = {.inputs = ((Inputs)1 << INPUT_COUNT) - 1};
    for (Input input = 0; input < INPUT_COUNT; input++) {
        bool is_unit = input == INPUT_NORMAL || input == INPUT_VIEW || input == INPUT_DIR;
        bool is_zero = input == INPUT_TIME || input == INPUT_INDEX || input == INPUT_AGE;
        bool is_one = input == INPUT_FRONT || input == INPUT_LIFE;
        for (int i = 0; i < MAX_INPUT_WIDTH; i++)
            typical.values[input][i] = scalar(is_unit ? i == 1 : is_zero ? 0 : is_one ? 1 : 0.5);
    }
    Scalar plain[MAX_EXTERN_WIDTH];
    double numbers[MAX_EXTERN_WIDTH] = {0}, answers[MAX_WIDTH];
    graph_substitute(job->vm->graph, &typical, components, (size_t)job->width, plain);
    for (int i = 0; i < job->width; i++) numbers[i] = plain[i].number;
    Run run = {.count = 1, .numbers = numbers, .answers = answers};
    bool succeeded = run_job(job, &run);
    job->result = run.found;
    return !graph_failed(job->vm->graph) && succeeded;
}

static uint64_t job_digest(const Job *job) {
    uint64_t digest = hash_mix(hash_mix(parcel_digest(job->parcel), job->argument_count), job->result);
    for (size_t i = 0; i < job->signal_count; i++)
        digest = hash_mix(hash_mix(digest, job->signals[i].position), job->signals[i].type);
    // A file that is first required inside a sample is in no parcel.
    const Sources *sources = job->vm->host.sources;
    for (size_t i = 0; i < sources->files.count; i++) {
        const Source *source = sources->files.items[i];
        const char *suffix = strrchr(source->path, '.');
        if (suffix && strcasecmp(suffix, ".lua") == 0) digest = hash_bytes(digest, source->text, source->length);
    }
    return digest;
}

static bool call_with_signals(void *context, Bridge *bridge, Value function, const Value *args, size_t count,
                              Value *result) {
    static const ExternClass class = {"lua", sample_plain, sample_batch, retain, release};
    Vm *vm = bridge->vm;
    Job *job = mem_alloc(1, sizeof *job);
    *job = (Job){.references = 1,
                 .samplers = context,
                 .vm = vm,
                 .parcel = parcel_create(),
                 .argument_count = count,
                 .span = vm_span(vm)};
    memcpy(job->name, ((const LuaFunction *)function.opaque)->name, sizeof job->name);
    size_t mark = graph_mark(vm->graph);
    Scalar components[MAX_EXTERN_WIDTH], results[MAX_EXTERN_WIDTH];
    bool succeeded =
        pack_job(bridge, job, function, args) && gather_signals(job, args, components) && try_job(job, components);
    if (succeeded) {
        Extern call = {&class, job, job_digest(job), job->width, type_width(job->result), 0};
        s_extern(vm->graph, &call, components, results);
        *result = value_from_scalars(vm, job->result, results);
    }
    graph_sweep(vm->graph, mark);
    release(job);
    return succeeded;
}

Samplers *samplers_create(Vm *vm) {
    Samplers *samplers = mem_zeroed(1, sizeof *samplers);
    samplers->vm = vm;
    return samplers;
}

void samplers_destroy(Samplers *samplers) {
    if (!samplers) return;
    for (size_t i = 0; i < samplers->idle.count; i++) sampler_destroy(samplers->idle.items[i]);
    array_free(&samplers->idle);
    free(samplers);
}

SignalHook samplers_hook(Samplers *samplers) { return (SignalHook){call_with_signals, samplers}; }
