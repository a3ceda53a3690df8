// A model's materials as Material nodes, each made when it is first asked for, with the images that it needs.
#pragma once

#include "lang/base/map.h"
#include "runtime/io/model.h"
#include "runtime/vm/vm.h"

// Set the first four fields and zero the rest.
typedef struct {
    Vm *vm;
    const Model *model;
    const char *path; // of the model
    Span span;        // of its name in the script
    Map textures;     // by image
    Map nodes;        // by material, and whether the part has colours
    double texture_bytes;
} ModelMaterials;

// The Material of a part that has one; borrowed. NULL with an error if an image is missing or damaged.
Node *model_materials_get(ModelMaterials *materials, int material, bool has_colors);
void model_materials_free(ModelMaterials *materials);
