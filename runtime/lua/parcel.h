// A copy of Lua values, and of all that they reach, from which any thread can rebuild them in a state of its own.
// The functions that take a lua_State run inside the sandbox, and may raise errors.
#pragma once

#include "runtime/lua/crossing.h"

typedef struct Parcel Parcel;

// Both on the VM's thread.
Parcel *parcel_create(void);
void parcel_destroy(Vm *vm, Parcel *parcel);
// Fills a new parcel from the table on top of the stack. What cannot be copied, such as a coroutine, is replaced by a
// value that raises an error when it is used.
void parcel_pack(lua_State *lua, Bridge *bridge, Parcel *parcel);
// By content: the same in every run.
uint64_t parcel_digest(const Parcel *parcel);
// The values in it, counting every key and field.
size_t parcel_size(const Parcel *parcel);
// A function of the packing VM that could not be copied, by the number that its stand-in has as its upvalue. Borrowed.
Value parcel_function(const Parcel *parcel, size_t number);

// Pushes a copy of the packed table, and then a sequence of the copied tables and Lua functions, nearest first.
// `stand_in` takes the place of each of the script's functions.
void parcel_unpack(lua_State *lua, Bridge *bridge, const Parcel *parcel, lua_CFunction stand_in);
