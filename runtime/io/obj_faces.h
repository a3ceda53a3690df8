// The faces of an OBJ file as it lists them, and how they become the parts of a model.
#pragma once

#include "runtime/io/model_support.h"

// A corner's VertexKey holds these indexes, from 0. The uv and the normal may be OBJ_ABSENT.
enum { OBJ_POINT, OBJ_UV, OBJ_NORMAL, OBJ_INDEX_KINDS };
#define OBJ_ABSENT UINT32_MAX

// Faces that follow one another and are alike.
typedef struct {
    int node, material;
    uint32_t smoothing; // the group within which faces without normals are smooth; 0 for none
    bool has_normals;
    size_t first_face, face_count, first_corner, corner_count;
} ObjRun;

typedef struct {
    ARRAY(Float3) points, normals;
    ARRAY(Float3) colors; // sRGB, by point; NaN for a point without one, and it may stop early
    ARRAY(Float2) uvs;
    Indexes sizes; // by face
    ARRAY(VertexKey) corners;
    ARRAY(ObjRun) runs;
} ObjFaces;

// Gives each of the model's nodes a part for each material that it uses. Every index must be in range.
void obj_build_parts(ObjFaces *faces, Model *model);
void obj_faces_free(ObjFaces *faces);
