#include "runtime/vm/parameters.h"

#include "runtime/vm/collections.h"
#include "runtime/vm/interpreter.h"

static bool names_parameters(const Record *record, const Parameter *parameters, size_t count) {
    for (size_t i = 0; i < record_count(record); i++)
        if (parameter_find(parameters, count, record_name(record, i)->chars) == count) return false;
    return true;
}

bool parameters_read_as_names(Value function, size_t position, const Record *record) {
    if (function.opaque->class == &closure_class) {
        const Routine *routine = ((const Closure *)function.opaque)->routine;
        return position >= routine->parameter_count || !routine->parameters[position].is_required ||
               names_parameters(record, routine->parameters + position, routine->parameter_count - position);
    }
    if (function.opaque->class != &native_class) return false;
    const Signature *signature = &((const Native *)function.opaque)->signature;
    if (position >= signature->count)
        return !signature->gathers_positional || !(signature->admissions[signature->count].types & IS(RECORD));
    if (!(signature->admissions[position].types & IS(RECORD))) return true;
    return !signature->parameters[position].is_required &&
           names_parameters(record, signature->parameters + position, signature->count - position);
}
