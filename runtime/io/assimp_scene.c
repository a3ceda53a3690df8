#include "runtime/io/assimp_scene.h"

#include "runtime/io/assimp_rig.h"
#include "runtime/io/model_support.h"
#include "runtime/io/scanner.h"
#include "runtime/system/library.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/material.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <string.h>

#define FUNCTIONS(F)                                                                                                   \
    F(aiAttachLogStream)                                                                                               \
    F(aiDetachAllLogStreams)                                                                                           \
    F(aiCreatePropertyStore)                                                                                           \
    F(aiSetImportPropertyInteger)                                                                                      \
    F(aiReleasePropertyStore)                                                                                          \
    F(aiImportFileFromMemoryWithProperties)                                                                            \
    F(aiGetErrorString)                                                                                                \
    F(aiReleaseImport)                                                                                                 \
    F(aiGetMaterialFloatArray)                                                                                         \
    F(aiGetMaterialString)                                                                                             \
    F(aiGetMaterialTexture)

typedef struct {
#define FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(FIELD)
#undef FIELD
    ModelReading *reading;
    const struct aiScene *scene;
    int *parts, *materials, *images; // the model's index for each of the scene's, or MODEL_NONE
} Import;

// ASSIMP_LIBRARY names the version that goes with the headers.
static bool load_library(Import *import) {
    void *library = library_open(ASSIMP_LIBRARY);
#define FIND(name) &&library_find(library, #name, &import->name)
    return library FUNCTIONS(FIND);
#undef FIND
}

static char *string_of(const struct aiString *string) {
    return word_string((Word){string->data, strlen(string->data)});
}

static int *indexes_of_none(size_t count) {
    int *indexes = mem_alloc(count, sizeof *indexes);
    for (size_t i = 0; i < count; i++) indexes[i] = MODEL_NONE;
    return indexes;
}

// Materials

// A material names an embedded image as "*index", or by the name of the file that it once was.
static int find_embedded(const struct aiScene *scene, const char *name) {
    if (name[0] == '*') {
        unsigned long index = strtoul(name + 1, NULL, 10);
        return index < scene->mNumTextures ? (int)index : MODEL_NONE;
    }
    for (unsigned i = 0; i < scene->mNumTextures; i++)
        if (!strcmp(scene->mTextures[i]->mFilename.data, name)) return (int)i;
    return MODEL_NONE;
}

static ModelMap embedded_map(Import *import, int index) {
    const struct aiTexture *texture = import->scene->mTextures[index];
    if (texture->mHeight) {
        model_warning(import->reading, "its embedded image %d is neither PNG nor JPEG, and is left out", index);
        return (ModelMap){0};
    }
    Model *model = &import->reading->model;
    if (import->images[index] == MODEL_NONE) {
        import->images[index] = (int)model->images.count;
        array_push(&model->images,
                   (ModelImage){.bytes = mem_copy(texture->pcData, texture->mWidth, 1), .length = texture->mWidth});
    }
    return model_map(import->images[index]);
}

static ModelWrap wrap_of(enum aiTextureMapMode mode) {
    return mode == aiTextureMapMode_Wrap ? MODEL_REPEAT : mode == aiTextureMapMode_Mirror ? MODEL_MIRROR : MODEL_CLAMP;
}

// Leaves the numbers as they are if the material has no such key.
static bool get_floats(const Import *import, const struct aiMaterial *material, const char *key, unsigned type,
                       unsigned index, void *numbers, unsigned count) {
    return import->aiGetMaterialFloatArray(material, key, type, index, numbers, &count) == aiReturn_SUCCESS;
}

static ModelMap map_of(Import *import, const struct aiMaterial *material, enum aiTextureType type) {
    struct aiString name;
    enum aiTextureMapMode modes[3] = {aiTextureMapMode_Wrap, aiTextureMapMode_Wrap};
    if (import->aiGetMaterialTexture(material, type, 0, &name, NULL, NULL, NULL, NULL, modes, NULL) !=
            aiReturn_SUCCESS ||
        !name.length)
        return (ModelMap){0};
    int embedded = find_embedded(import->scene, name.data);
    ModelMap map =
        embedded == MODEL_NONE ? model_file_map(import->reading, "", name.data) : embedded_map(import, embedded);
    struct aiUVTransform uv = {.mScaling = {1, 1}};
    get_floats(import, material, AI_MATKEY_UVTRANSFORM(type, 0), &uv, sizeof uv / sizeof(float));
    float cosine = cosf(uv.mRotation), sine = sinf(uv.mRotation);
    const float rows[2][3] = {{cosine * uv.mScaling.x, -sine * uv.mScaling.y, uv.mTranslation.x},
                              {sine * uv.mScaling.x, cosine * uv.mScaling.y, uv.mTranslation.y}};
    memcpy(map.uv_rows, rows, sizeof rows);
    map.wrap_u = wrap_of(modes[0]);
    map.wrap_v = wrap_of(modes[1]);
    return map;
}

static void read_factors(const Import *import, const struct aiMaterial *source, ModelMaterial *material) {
    Float3 sheen;
    float exponent;
    get_floats(import, source, AI_MATKEY_COLOR_DIFFUSE, &material->color, 3);
    get_floats(import, source, AI_MATKEY_BASE_COLOR, &material->color, 3);
    get_floats(import, source, AI_MATKEY_COLOR_EMISSIVE, &material->emission, 3);
    get_floats(import, source, AI_MATKEY_OPACITY, &material->opacity, 1);
    get_floats(import, source, AI_MATKEY_METALLIC_FACTOR, &material->metallic, 1);
    if (get_floats(import, source, AI_MATKEY_COLOR_SPECULAR, &sheen, 3)) material->specular = phong_specular(sheen);
    if (get_floats(import, source, AI_MATKEY_SHININESS, &exponent, 1))
        material->roughness = phong_roughness(exponent);
    else
        get_floats(import, source, AI_MATKEY_ROUGHNESS_FACTOR, &material->roughness, 1);
    material->opacity = unit_clamp(material->opacity);
    material->metallic = unit_clamp(material->metallic);
    material->roughness = unit_clamp(material->roughness);
}

// In both formats a texture replaces its factor.
static void read_maps(Import *import, const struct aiMaterial *source, ModelMaterial *material) {
    material->color_map = map_of(import, source, aiTextureType_BASE_COLOR);
    if (!material->color_map.is_used) material->color_map = map_of(import, source, aiTextureType_DIFFUSE);
    material->emission_map = map_of(import, source, aiTextureType_EMISSIVE);
    material->opacity_map = map_of(import, source, aiTextureType_OPACITY);
    material->roughness_map = map_of(import, source, aiTextureType_DIFFUSE_ROUGHNESS);
    material->metallic_map = map_of(import, source, aiTextureType_METALNESS);
    material->bump_map = map_of(import, source, aiTextureType_HEIGHT);
    if (material->color_map.is_used) material->color = (Float3){1, 1, 1};
    if (material->emission_map.is_used) material->emission = (Float3){1, 1, 1};
    if (material->opacity_map.is_used) material->opacity = 1;
    if (material->roughness_map.is_used) material->roughness = 1;
    if (material->metallic_map.is_used) material->metallic = 1;
    if (material->bump_map.is_used) material->bump_height = USUAL_BUMP_HEIGHT;
}

// The one that Assimp makes up for a file without any is left out, so that the model inherits.
static int material_for(Import *import, unsigned index) {
    if (index >= import->scene->mNumMaterials) return MODEL_NONE;
    if (import->materials[index] != MODEL_NONE) return import->materials[index];
    const struct aiMaterial *source = import->scene->mMaterials[index];
    ModelMaterial material = model_material();
    read_factors(import, source, &material);
    read_maps(import, source, &material);
    struct aiString name = {0};
    import->aiGetMaterialString(source, AI_MATKEY_NAME, &name);
    if (!strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) && !material.color_map.is_used) return MODEL_NONE;
    array_push(&import->reading->model.materials, material);
    return import->materials[index] = (int)import->reading->model.materials.count - 1;
}

// Meshes and nodes

static void copy_attributes(Mesh *mesh, const struct aiMesh *source) {
    size_t count = mesh->point_count;
    const struct aiVector3D *uvs = source->mTextureCoords[0];
    const struct aiColor4D *colors = source->mColors[0];
    if (source->mNormals) mesh->normals = mem_copy(source->mNormals, count, sizeof(Float3));
    if (uvs) mesh->uvs = mem_alloc(count, sizeof(Float2));
    if (colors) mesh->colors = mem_alloc(count, sizeof(Float3));
    for (size_t i = 0; i < count; i++) {
        if (uvs) mesh->uvs[i] = (Float2){uvs[i].x, uvs[i].y};
        if (colors) mesh->colors[i] = linear_color((Float3){colors[i].r, colors[i].g, colors[i].b}, 1);
    }
    mend_normals(mesh);
}

// Points and lines are left out.
static bool list_polygons(Import *import, const struct aiMesh *source, Indexes *sizes, Indexes *corners) {
    for (unsigned i = 0; i < source->mNumFaces; i++) {
        const struct aiFace *face = &source->mFaces[i];
        if (face->mNumIndices < 3) continue;
        array_push(sizes, face->mNumIndices);
        for (unsigned j = 0; j < face->mNumIndices; j++) {
            if (face->mIndices[j] >= source->mNumVertices)
                return model_problem(import->reading, "a face uses vertex %u, but there are %u", face->mIndices[j],
                                     source->mNumVertices);
            array_push(corners, face->mIndices[j]);
        }
    }
    return true;
}

static bool add_part(Import *import, unsigned index) {
    _Static_assert(sizeof(struct aiVector3D) == sizeof(Float3), "Assimp must be built with single precision");
    const struct aiMesh *source = import->scene->mMeshes[index];
    Indexes sizes = {0}, corners = {0};
    bool ok = list_polygons(import, source, &sizes, &corners);
    if (ok && sizes.count) {
        Mesh *mesh = mesh_from_faces((const Float3 *)source->mVertices, source->mNumVertices,
                                     (Faces){sizes.items, corners.items, sizes.count});
        copy_attributes(mesh, source);
        Model *model = &import->reading->model;
        import->parts[index] = (int)model->parts.count;
        array_push(&model->parts, (ModelPart){mesh, .material = material_for(import, source->mMaterialIndex)});
    }
    array_free(&sizes);
    array_free(&corners);
    return ok;
}

// Parts that do not follow the node's others in the model go to nameless children.
static void add_node(Import *import, const struct aiNode *source, int parent) {
    Model *model = &import->reading->model;
    int index = (int)model->nodes.count;
    array_push(&model->nodes, (ModelNode){source->mName.length ? string_of(&source->mName) : NULL, parent,
                                          .transform = assimp_affine(&source->mTransformation)});
    for (unsigned i = 0; i < source->mNumMeshes; i++) {
        if (source->mMeshes[i] >= import->scene->mNumMeshes || import->parts[source->mMeshes[i]] == MODEL_NONE)
            continue;
        size_t part = (size_t)import->parts[source->mMeshes[i]];
        ModelNode *node = &model->nodes.items[index];
        if (!node->part_count) node->first_part = part;
        if (part == node->first_part + node->part_count)
            node->part_count++;
        else
            array_push(&model->nodes, (ModelNode){NULL, index, AFFINE_IDENTITY, part, .part_count = 1});
    }
    for (unsigned i = 0; i < source->mNumChildren; i++) add_node(import, source->mChildren[i], index);
}

static bool convert(Import *import) {
    const struct aiScene *scene = import->scene;
    import->parts = indexes_of_none(scene->mNumMeshes);
    import->materials = indexes_of_none(scene->mNumMaterials);
    import->images = indexes_of_none(scene->mNumTextures);
    bool ok = true;
    for (unsigned i = 0; ok && i < scene->mNumMeshes; i++) ok = add_part(import, i);
    bool has_faces = import->reading->model.parts.count > 0;
    if (ok && (!(has_faces || scene->mNumAnimations) || !scene->mRootNode))
        ok = model_problem(import->reading, "it has no faces");
    if (ok && !has_faces) model_warning(import->reading, "it has no faces, only animation");
    if (ok) add_node(import, scene->mRootNode, MODEL_NONE);
    ok = ok && assimp_read_rig(import->reading, scene, import->parts);
    free(import->parts);
    free(import->materials);
    free(import->images);
    return ok;
}

// Assimp skips an object that it cannot read, and says so only in its log, among remarks on sound files.
static void heed_log(const char *message, char *reading) {
    static const char *const losses[] = {"FBX-Parser", "failed to read source object for incoming Model",
                                         "Unable to find geometry", "Unable to resolve reference"};
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        const char *loss = strstr(message, losses[i]);
        if (!loss) continue;
        char *line = word_string((Word){loss, strcspn(loss, "\n")});
        model_warning((ModelReading *)reading, "a part of it is damaged or unknown, and is left out: %.200s", line);
        free(line);
    }
}

static const struct aiScene *import_scene(const Import *import, const char *format, bool keeps_pivots) {
    import->aiAttachLogStream(&(struct aiLogStream){heed_log, (char *)import->reading});
    struct aiPropertyStore *options = import->aiCreatePropertyStore();
    import->aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
    import->aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, true);
    import->aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_FBX_PRESERVE_PIVOTS, keeps_pivots);
    const struct aiScene *scene = import->aiImportFileFromMemoryWithProperties(
        import->reading->bytes, (unsigned)import->reading->length, aiProcess_JoinIdenticalVertices, format, options);
    import->aiReleasePropertyStore(options);
    import->aiDetachAllLogStreams();
    return scene;
}

static bool has_pivots(const struct aiNode *node) {
    for (unsigned i = 0; i < node->mNumChildren; i++)
        if (has_pivots(node->mChildren[i])) return true;
    return strstr(node->mName.data, "$AssimpFbx$");
}

// Assimp makes nodes of an FBX node's pivots. Rigid parts need them, but in a skeleton they would split each joint.
static bool has_split_joints(const struct aiScene *scene) {
    bool is_character = !scene->mNumMeshes;
    for (unsigned i = 0; i < scene->mNumMeshes; i++) is_character |= scene->mMeshes[i]->mNumBones > 0;
    return is_character && scene->mRootNode && has_pivots(scene->mRootNode);
}

bool assimp_read_here(ModelReading *reading, const char *format) {
    Import import = {.reading = reading};
    if (!load_library(&import))
        return model_problem(reading, "FBX and Collada need Assimp, and %s cannot be loaded", ASSIMP_LIBRARY);
    import.scene = import_scene(&import, format, true);
    if (import.scene && has_split_joints(import.scene)) {
        import.aiReleaseImport(import.scene);
        import.scene = import_scene(&import, format, false);
    }
    if (!import.scene) {
        const char *error = import.aiGetErrorString();
        char *line = word_string((Word){error, strcspn(error, "\n")});
        model_problem(reading, "Assimp cannot read it: %.300s", line);
        free(line);
        return false;
    }
    bool ok = convert(&import);
    import.aiReleaseImport(import.scene);
    return ok;
}
