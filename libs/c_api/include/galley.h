/* Galley's runtime for C99, and for any language that can call C: the asset server, cooked data and animation.
 * docs/runtime.md explains the ideas, which are those of the C++ API.
 *
 * Errors. A function that returns galley_error* returns NULL on success, and the caller frees anything else. One that
 * returns bool writes nothing if it returns false, which it does for a NULL asset or an index out of range. No
 * exception leaves the library.
 *
 * Threads. galley_update, galley_wait, galley_wait_all and galley_server_destroy belong to one thread at a time.
 * Anything else may be called from any thread.
 *
 * Lifetimes. An asset's pointer, and each pointer that is read from it, is valid until the next of those four calls
 * begins. Text is UTF-8 and ends in a zero byte. Matrices are column-major.
 */
#ifndef GALLEY_H
#define GALLEY_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define GALLEY_NOEXCEPT noexcept
extern "C" {
#else
#define GALLEY_NOEXCEPT
#endif
#pragma GCC visibility push(default)

/* Raised, with the library's soname, by any change that would break a compiled program. */
#define GALLEY_API_VERSION 1
uint32_t galley_api_version(void) GALLEY_NOEXCEPT;

#define GALLEY_NO_INDEX UINT32_MAX
#define GALLEY_NO_TIME_LIMIT UINT64_MAX

/* ---- Errors ---- */

typedef struct galley_error {
    /* Stable across releases: "asset.not-found". A bad argument is "usage". */
    const char* code;
    const char* message;
} galley_error;

/* Takes NULL too. */
void galley_error_free(galley_error* error) GALLEY_NOEXCEPT;

/* ---- Cooked data ---- */

typedef uint32_t galley_kind;
enum {
    GALLEY_MODEL,
    GALLEY_MESH,
    GALLEY_MATERIAL,
    GALLEY_TEXTURE,
    GALLEY_CLIP,
    GALLEY_SHADER,
    GALLEY_SCENE,
    GALLEY_RAW
};

/* Which asset, in files and across runs. Zero is none. */
typedef uint64_t galley_id;
/* What the uploader made of an asset. */
typedef uint64_t galley_resource;

typedef struct galley_model galley_model;
typedef struct galley_mesh galley_mesh;
typedef struct galley_material galley_material;
typedef struct galley_texture galley_texture;
typedef struct galley_clip galley_clip;

typedef struct galley_bytes {
    const void* data;
    size_t size;
} galley_bytes;

typedef struct galley_box {
    float min[3], max[3];
} galley_box;

/* Scales, then rotates (a quaternion, xyzw), then translates. */
typedef struct galley_transform {
    float translation[3], rotation[4], scale[3];
} galley_transform;

typedef struct galley_matrix {
    float m[16];
} galley_matrix;

typedef struct galley_texture_info {
    /* A VkFormat. */
    uint32_t format;
    /* The side of a block in texels, 1 if uncompressed, and its size. */
    uint32_t block_side, block_bytes;
    /* `layers` is 0 unless it is an array, and `faces` 6 for a cube map. */
    uint32_t width, height, levels, layers, faces;
} galley_texture_info;

bool galley_texture_describe(const galley_texture* texture, galley_texture_info* out) GALLEY_NOEXCEPT;
/* Every image of a mip level, tightly packed. Level 0 is the largest. */
bool galley_texture_level(const galley_texture* texture, uint32_t level, galley_bytes* out) GALLEY_NOEXCEPT;

/* docs/geometry.md has the shader code for each. */
enum { GALLEY_ABSENT, GALLEY_FLOAT32, GALLEY_GRID21, GALLEY_GRID16, GALLEY_OCTAHEDRAL, GALLEY_UINT16, GALLEY_UINT32 };
enum { GALLEY_TRIANGLES, GALLEY_LINES, GALLEY_POINTS };

typedef struct galley_stream {
    uint32_t encoding, components, stride;
    galley_bytes bytes;
    /* Where `bytes` starts in the mesh's `data`. */
    uint64_t offset;
    /* For the grid encodings. */
    float origin[4], step;
} galley_stream;

typedef struct galley_mesh_info {
    /* Every stream of every primitive, to upload in one piece. */
    galley_bytes data;
    uint32_t primitive_count;
    galley_box bounds;
} galley_mesh_info;

typedef struct galley_primitive {
    uint32_t topology, vertex_count, level_count, uv_set_count, joint_count, morph_target_count;
    galley_box bounds;
    galley_stream indices, positions, normals, tangents, colors, influences;
    galley_stream morph_starts, morph_targets, morph_positions, morph_normals, morph_tangents;
} galley_primitive;

/* A level of detail. Level 0 is the full mesh. */
typedef struct galley_level {
    uint32_t first_index, index_count, vertex_count;
    float error;
} galley_level;

bool galley_mesh_describe(const galley_mesh* mesh, galley_mesh_info* out) GALLEY_NOEXCEPT;
bool galley_mesh_primitive(const galley_mesh* mesh, uint32_t primitive, galley_primitive* out) GALLEY_NOEXCEPT;
bool galley_mesh_level(const galley_mesh* mesh, uint32_t primitive, uint32_t level, galley_level* out) GALLEY_NOEXCEPT;
bool galley_mesh_uv_set(const galley_mesh* mesh, uint32_t primitive, uint32_t set, galley_stream* out) GALLEY_NOEXCEPT;
/* One element of a float, grid or octahedral stream. Components that it lacks are zero. */
bool galley_stream_decode(const galley_stream* stream, size_t element, float out[4]) GALLEY_NOEXCEPT;

enum { GALLEY_OPAQUE, GALLEY_MASK, GALLEY_BLEND };
enum { GALLEY_REPEAT, GALLEY_CLAMP, GALLEY_MIRROR };
enum { GALLEY_LINEAR, GALLEY_NEAREST, GALLEY_NO_MIPS };
enum {
    GALLEY_MAP_BASE_COLOR,
    GALLEY_MAP_METALLIC_ROUGHNESS,
    GALLEY_MAP_NORMAL,
    GALLEY_MAP_OCCLUSION,
    GALLEY_MAP_EMISSIVE,
    GALLEY_MAP_SPECULAR,
    GALLEY_MAP_SPECULAR_COLOR,
    GALLEY_MAP_TRANSMISSION,
    GALLEY_MAP_THICKNESS,
    GALLEY_MAP_CLEARCOAT,
    GALLEY_MAP_CLEARCOAT_ROUGHNESS,
    GALLEY_MAP_CLEARCOAT_NORMAL,
    GALLEY_MAP_SHEEN_COLOR,
    GALLEY_MAP_SHEEN_ROUGHNESS,
    GALLEY_MAP_IRIDESCENCE,
    GALLEY_MAP_IRIDESCENCE_THICKNESS,
    GALLEY_MAP_ANISOTROPY,
    GALLEY_MAP_COUNT
};

enum { GALLEY_METALLIC_ROUGHNESS, GALLEY_LAMBERT, GALLEY_CONDUCTOR, GALLEY_COATED_DIFFUSE };

/* Physical constants that a source gives beside its glTF parameters, for a path tracer or a light baker. */
typedef struct galley_optics {
    uint8_t model;
    float ior[3], extinction[3], ggx_alpha[2], coating_ior, coating_thickness;
} galley_optics;

/* Meanings are those of glTF 2.0 and its KHR_materials extensions. Colours are linear. */
typedef struct galley_material_parameters {
    float base_color[4], metallic, roughness, normal_scale, occlusion_strength, emissive[3], emissive_strength;
    uint8_t alpha_mode;
    float alpha_cutoff;
    bool double_sided, unlit;
    float ior, specular, specular_color[3];
    float transmission, thickness, attenuation_distance_m, attenuation_color[3], dispersion;
    float clearcoat, clearcoat_roughness, clearcoat_normal_scale;
    float sheen_color[3], sheen_roughness;
    float iridescence, iridescence_ior, iridescence_thickness_min_nm, iridescence_thickness_max_nm;
    float anisotropy, anisotropy_rotation_rad;
    galley_optics optics;
} galley_material_parameters;

typedef struct galley_map {
    bool present;
    /* Of the texture. An uploader is given the resource alone, and galley_add_material reads the id alone. */
    galley_id id;
    galley_resource resource;
    uint8_t wrap_s, wrap_t, magnify, minify, mips, uv_set;
    /* A scalar is in the red channel, not in the one that glTF gives it. */
    bool in_red;
    /* As KHR_texture_transform. */
    float offset[2], rotation_rad, scale[2];
} galley_map;

typedef struct galley_material_info {
    const char* name;
    /* JSON, or empty; as is every `extras`. */
    const char* extras;
    galley_resource resource;
    galley_material_parameters parameters;
    galley_map maps[GALLEY_MAP_COUNT];
} galley_material_info;

/* NULL stands for glTF's default material, here and wherever a model gives one. */
void galley_material_describe(const galley_material* material, galley_material_info* out) GALLEY_NOEXCEPT;

typedef struct galley_model_info {
    uint32_t node_count, mesh_count, skin_count, light_count, camera_count, clip_count, scene_count, variant_count;
    /* With GALLEY_NO_INDEX, every node is shown. */
    uint32_t default_scene;
    galley_box bounds;
    const char* extras;
    /* Multiplies the equirectangular texture with this id, or with none is a uniform sky. Black is no environment. */
    float environment_color[3];
    galley_id environment_image;
} galley_model_info;

typedef struct galley_node {
    const char* name;
    const char* extras;
    /* Each is an index in the model or GALLEY_NO_INDEX. A parent comes before its children. */
    uint32_t parent, mesh, skin, light, camera;
    galley_transform transform;
    const float* morph_weights;
    /* If there are any, the mesh is drawn at each, relative to the node, and not at the node itself. */
    const galley_transform* instances;
    uint32_t morph_weight_count, instance_count;
} galley_node;

typedef struct galley_model_mesh_info {
    const char* name;
    const char* extras;
    galley_id id;
    const galley_mesh* mesh;
    galley_resource resource;
    uint32_t primitive_count;
} galley_model_mesh_info;

typedef struct galley_skin {
    const char* name;
    const uint32_t* joints;
    const galley_matrix* inverse_bind_matrices;
    uint32_t joint_count;
} galley_skin;

enum { GALLEY_DIRECTIONAL, GALLEY_POINT, GALLEY_SPOT };

typedef struct galley_light {
    const char* name;
    uint32_t kind;
    float color[3], intensity, range_m, inner_cone_rad, outer_cone_rad;
} galley_light;

typedef struct galley_camera {
    const char* name;
    bool orthographic;
    float vertical_fov_rad, half_height_m, aspect, near_m, far_m;
} galley_camera;

typedef struct galley_model_clip_info {
    const char* name;
    const char* extras;
    galley_id id;
    const galley_clip* clip;
} galley_model_clip_info;

typedef struct galley_model_scene_info {
    const char* name;
    const char* extras;
    const uint32_t* roots;
    uint32_t root_count;
} galley_model_scene_info;

bool galley_model_describe(const galley_model* model, galley_model_info* out) GALLEY_NOEXCEPT;
bool galley_model_node(const galley_model* model, uint32_t index, galley_node* out) GALLEY_NOEXCEPT;
bool galley_model_mesh(const galley_model* model, uint32_t index, galley_model_mesh_info* out) GALLEY_NOEXCEPT;
/* `variant` may be GALLEY_NO_INDEX. */
bool galley_model_material(const galley_model* model, uint32_t mesh, uint32_t primitive, uint32_t variant,
                           const galley_material** out) GALLEY_NOEXCEPT;
bool galley_model_skin(const galley_model* model, uint32_t index, galley_skin* out) GALLEY_NOEXCEPT;
bool galley_model_light(const galley_model* model, uint32_t index, galley_light* out) GALLEY_NOEXCEPT;
bool galley_model_camera(const galley_model* model, uint32_t index, galley_camera* out) GALLEY_NOEXCEPT;
bool galley_model_clip(const galley_model* model, uint32_t index, galley_model_clip_info* out) GALLEY_NOEXCEPT;
bool galley_model_scene(const galley_model* model, uint32_t index, galley_model_scene_info* out) GALLEY_NOEXCEPT;
/* NULL if there is none. */
const char* galley_model_variant_name(const galley_model* model, uint32_t variant) GALLEY_NOEXCEPT;
const char* galley_model_morph_target_name(const galley_model* model, uint32_t mesh, uint32_t target) GALLEY_NOEXCEPT;

/* ---- The asset server ---- */

typedef struct galley_server galley_server;

/* Which asset, in one server. Zero is null. Once nothing holds the asset its handle is stale, and resolves to nothing.
 */
typedef uint64_t galley_handle;

typedef uint32_t galley_state;
enum { GALLEY_NONE, GALLEY_LOADING, GALLEY_READY, GALLEY_FAILED };

typedef int32_t galley_priority;
enum { GALLEY_LOW = -1, GALLEY_NORMAL, GALLEY_HIGH };

/* The compressed formats that a GPU samples. ASTC is the LDR profile, and ETC2 includes EAC. */
enum { GALLEY_GPU_BC7 = 1, GALLEY_GPU_BC5 = 2, GALLEY_GPU_BC4 = 4, GALLEY_GPU_ASTC = 8, GALLEY_GPU_ETC2 = 16 };

/* Called on the updating thread; any may be NULL. Each upload returns NULL and sets `*out`, or returns why it failed,
 * which is copied. Bytes stay valid until their resource is freed. A material is freed before its textures. */
typedef struct galley_uploader {
    void* user;
    const char* (*upload_texture)(void* user, const galley_texture* texture, const char* name, galley_resource* out);
    const char* (*upload_mesh)(void* user, const galley_mesh* mesh, const char* name, galley_resource* out);
    const char* (*upload_material)(void* user, const galley_material_info* material, const char* name,
                                   galley_resource* out);
    const char* (*upload_shader)(void* user, galley_bytes shader, const char* name, galley_resource* out);
    /* Once for each upload above that succeeded. */
    void (*free)(void* user, galley_kind kind, galley_resource resource);
    /* GALLEY_GPU_ flags. A Basis texture arrives in the best of these, or else as RGBA8. */
    uint32_t texture_formats;
} galley_uploader;

typedef struct galley_buffer galley_buffer;
/* Room for the whole file, to be filled before `read` returns; NULL if memory has run out. */
void* galley_buffer_allocate(galley_buffer* buffer, size_t size) GALLEY_NOEXCEPT;

/* An engine's own file system, which holds a cooked folder. */
typedef struct galley_files {
    void* user;
    /* Called from any thread, with a path relative to that folder. Returns NULL, or why it failed. */
    const char* (*read)(void* user, const char* path, galley_buffer* buffer);
    /* Whether there may be a new manifest. May be NULL. */
    bool (*changed)(void* user);
} galley_files;

typedef struct galley_job galley_job;
/* Must be called once for each job, on any thread, even after the server is destroyed. It frees the job. */
void galley_job_run(galley_job* job) GALLEY_NOEXCEPT;

typedef struct galley_executor {
    void* user;
    /* Called from any thread. */
    void (*submit)(void* user, galley_job* job);
} galley_executor;

typedef struct galley_asset_info {
    galley_id id;
    galley_kind kind;
    /* Valid during the callback. */
    const char* name;
} galley_asset_info;

typedef void galley_asset_visitor(void* user, const galley_asset_info* asset);

/* Zero everything, then set what is needed. */
typedef struct galley_server_options {
    /* The lowest layers, either or both: `files`, and over them a cooked folder or a pack. */
    galley_files files;
    const char* path;
    /* The most that a pack's index, and one asset in it, may take. Zero means 1 GiB and 2 GiB. */
    uint64_t pack_index_bytes, pack_asset_bytes;
    galley_uploader uploader;
    /* Without one, the server has threads of its own. */
    galley_executor executor;
    /* Released assets stay loaded while all that is loaded fits in this. */
    uint64_t memory_budget_bytes;
    /* Above zero, a thread calls galley_poll this often. */
    uint32_t watch_interval_ms;
    /* For loading by path, and for galley_name_of and galley_path_of. */
    const char* project_root;
    const char* shader_root;
} galley_server_options;

galley_error* galley_server_create(const galley_server_options* options, galley_server** out) GALLEY_NOEXCEPT;
/* Waits for workers and frees everything. Returns how many assets still had handles, and shows each to `on_leak`
 * unless that is NULL. Takes a NULL server too. */
size_t galley_server_destroy(galley_server* server, galley_asset_visitor* on_leak, void* user) GALLEY_NOEXCEPT;

/* Puts a cooked folder, a pack or a patch on top of the others, or takes away the one that was mounted under this
 * spelling; and reloads what that changes. A patch needs its base. On failure nothing changes. */
galley_error* galley_mount(galley_server* server, const char* path) GALLEY_NOEXCEPT;
galley_error* galley_unmount(galley_server* server, const char* path) GALLEY_NOEXCEPT;
/* galley_mount, but uncompressed assets of 256 KiB or more are mapped, so that the system can take their memory back.
 * Only for files that nothing rewrites in place, as `cp` does: their bytes would change, or raise SIGBUS. */
galley_error* galley_mount_mapped(galley_server* server, const char* path) GALLEY_NOEXCEPT;

/* Shows every asset in the manifest to `visit`. */
galley_error* galley_list(galley_server* server, galley_asset_visitor* visit, void* user) GALLEY_NOEXCEPT;

/* Each load must be released. A missing asset gives a handle that fails; null comes only from a bad argument or no
 * memory. A load of an asset that has failed tries it again. */
galley_handle galley_load(galley_server* server, galley_kind kind, const char* name,
                          galley_priority priority) GALLEY_NOEXCEPT;
galley_handle galley_load_id(galley_server* server, galley_kind kind, galley_id id,
                             galley_priority priority) GALLEY_NOEXCEPT;

/* Assets made in code, to be released like loaded ones. `cooked` is copied. `name` may be NULL. */
galley_error* galley_add(galley_server* server, galley_kind kind, galley_bytes cooked, const char* name,
                         galley_handle* out) GALLEY_NOEXCEPT;
galley_error* galley_add_material(galley_server* server, const galley_material_info* material, const char* name,
                                  galley_handle* out) GALLEY_NOEXCEPT;
/* From RGBA bytes, top row first. It has one level. */
galley_error* galley_add_texture(galley_server* server, const uint8_t* rgba, uint32_t width, uint32_t height, bool srgb,
                                 const char* name, galley_handle* out) GALLEY_NOEXCEPT;

/* Each gives an asset made in code new data of its own kind, as a reload would: the handle stays valid, an update swaps
 * it in, and what uses it is rebound. On failure nothing changes. */
galley_error* galley_replace(galley_server* server, galley_handle handle, galley_kind kind,
                             galley_bytes cooked) GALLEY_NOEXCEPT;
galley_error* galley_replace_material(galley_server* server, galley_handle handle,
                                      const galley_material_info* material) GALLEY_NOEXCEPT;
galley_error* galley_replace_texture(galley_server* server, galley_handle handle, const uint8_t* rgba, uint32_t width,
                                     uint32_t height, bool srgb) GALLEY_NOEXCEPT;

/* False for a stale handle, and for a release too many. The last release cancels a load. */
bool galley_retain(galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;
bool galley_release(galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;

/* Finishes loads for about this long, swaps reloads in, tells subscribers and frees what was released. */
galley_error* galley_update(galley_server* server, uint64_t budget_ns) GALLEY_NOEXCEPT;
/* Updates until the load has ended; fails with the asset's error, or with "asset.still-loading". */
galley_error* galley_wait(galley_server* server, galley_handle handle, uint64_t limit_ns) GALLEY_NOEXCEPT;
galley_error* galley_wait_all(galley_server* server, uint64_t limit_ns) GALLEY_NOEXCEPT;

/* Looks for a new manifest and reloads what differs. `changed` may be NULL. */
galley_error* galley_poll(galley_server* server, bool* changed) GALLEY_NOEXCEPT;
/* Polls, then reads and uploads this asset again even if it has not changed. */
galley_error* galley_reload(galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;

/* Of the loads since the server last had none. `done` includes `failed`. */
typedef struct galley_progress {
    uint64_t total, done, failed, total_bytes, done_bytes;
    /* Of all that is loaded. */
    uint64_t memory_bytes;
} galley_progress;

galley_progress galley_get_progress(galley_server* server) GALLEY_NOEXCEPT;

enum {
    GALLEY_LOADED,
    GALLEY_LOAD_FAILED,
    GALLEY_RELOADED,
    GALLEY_REBOUND,
    GALLEY_RELOAD_FAILED,
    GALLEY_MANIFEST_CHANGED,
    GALLEY_MANIFEST_FAILED
};

/* Valid during the callback. */
typedef struct galley_event {
    uint32_t change;
    /* Null for the manifest's events. Not retained. */
    galley_handle handle;
    galley_asset_info asset;
    /* NULL but for the three failures. */
    const galley_error* error;
} galley_event;

typedef struct galley_subscription galley_subscription;
typedef void galley_subscriber(void* user, const galley_event* event);

/* The subscriber is called from an update, after its swaps and before old versions are freed. It must not update or
 * wait. NULL if memory has run out. End a subscription on the updating thread, or between updates. */
galley_subscription* galley_subscribe(galley_server* server, galley_subscriber* subscriber, void* user) GALLEY_NOEXCEPT;
void galley_unsubscribe(galley_subscription* subscription) GALLEY_NOEXCEPT;

galley_state galley_get_state(galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;
galley_id galley_get_id(galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;
/* The holds on the asset: loads, retains, and loaded assets that use it. */
size_t galley_get_count(galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;
/* As snprintf: writes what fits, and returns the whole name's length. */
size_t galley_get_name(galley_server* server, galley_handle handle, char* out, size_t capacity) GALLEY_NOEXCEPT;
/* Why the asset failed, or why a ready one is not the newest version; or NULL. The caller frees it. */
galley_error* galley_get_error(galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;

/* NULL unless the asset is ready and of that kind. These take no lock. */
const galley_model* galley_get_model(const galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;
const galley_mesh* galley_get_mesh(const galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;
const galley_material* galley_get_material(const galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;
const galley_texture* galley_get_texture(const galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;
const galley_clip* galley_get_clip(const galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;
/* Of a shader, a scene or a raw asset. */
bool galley_get_bytes(const galley_server* server, galley_handle handle, galley_bytes* out) GALLEY_NOEXCEPT;
/* Of a mesh, a material, a texture or a shader; else zero. */
galley_resource galley_get_resource(const galley_server* server, galley_handle handle) GALLEY_NOEXCEPT;

/* ---- Paths, for editors and asset browsers ---- */

/* The one asset name for every spelling of a source's path: absolute, through a link, or relative to the project root.
 * For GALLEY_SHADER a relative one starts at the shader root. Writes what fits, as snprintf does, and the whole name's
 * length to `*length` unless that is NULL. Fails with "asset.outside-project"; the name is then empty. */
galley_error* galley_name_of(const galley_server* server, galley_kind kind, const char* path, char* out,
                             size_t capacity, size_t* length) GALLEY_NOEXCEPT;
/* The source file of an asset, or of the model that it is a part of; absolute if there is a project root. As snprintf:
 * writes what fits, and returns the whole path's length. */
size_t galley_path_of(const galley_server* server, const char* name, char* out, size_t capacity) GALLEY_NOEXCEPT;

/* Valid during the callback. */
typedef struct galley_folder_entry {
    const char* name;
    /* Zero for a folder. */
    uint64_t size;
    /* Since 1970. */
    int64_t modified_ns;
    bool is_folder;
} galley_folder_entry;

typedef void galley_folder_visitor(void* user, const galley_folder_entry* entry);

/* Shows `visit` the folders and then the files, each by name whatever its case. If there are `extensions` (".png" or
 * "PNG"), only the files with one of them, and every folder. On failure it shows nothing. */
galley_error* galley_list_folder(const char* folder, const char* const* extensions, size_t extension_count,
                                 galley_folder_visitor* visit, void* user) GALLEY_NOEXCEPT;

/* ---- Animation ---- */

/* A copy of a model's node tree and rest pose, for all its instances and threads. Make it again after a reload. */
typedef struct galley_rig galley_rig;

galley_error* galley_rig_create(const galley_model* model, galley_rig** out) GALLEY_NOEXCEPT;
void galley_rig_destroy(galley_rig* rig) GALLEY_NOEXCEPT;
uint32_t galley_rig_node_count(const galley_rig* rig) GALLEY_NOEXCEPT;
uint32_t galley_rig_morph_weight_count(const galley_rig* rig) GALLEY_NOEXCEPT;
/* Where a node's weights start among a pose's; GALLEY_NO_INDEX if there is no such node. */
uint32_t galley_rig_first_morph_weight(const galley_rig* rig, uint32_t node) GALLEY_NOEXCEPT;

/* Zero for NULL. */
float galley_clip_duration_s(const galley_clip* clip) GALLEY_NOEXCEPT;

/* The caller's memory. The counts must be the rig's. The functions below allocate nothing unless they fail. */
typedef struct galley_pose {
    galley_transform* locals;
    float* morph_weights;
    uint32_t node_count, morph_weight_count;
} galley_pose;

typedef struct galley_blend_layer {
    const galley_pose* pose;
    float weight;
    /* NULL, or a factor on `weight` for each node. */
    const float* node_weights;
} galley_blend_layer;

enum { GALLEY_MAX_BLEND_LAYERS = 32 };

/* The whole pose at a time in a clip, or with no clip the rest pose. */
galley_error* galley_sample(const galley_rig* rig, const galley_clip* clip, float time_s, bool loop,
                            const galley_pose* out) GALLEY_NOEXCEPT;
/* The weighted mean. `out` may be one of the layers' poses. */
galley_error* galley_blend(const galley_rig* rig, const galley_blend_layer* layers, uint32_t layer_count,
                           const galley_pose* out) GALLEY_NOEXCEPT;
/* A matrix for each node, to the model's space; or through `root`, if that is not NULL. */
galley_error* galley_world_pose(const galley_rig* rig, const galley_pose* pose, const galley_matrix* root,
                                galley_matrix* out) GALLEY_NOEXCEPT;
/* A matrix for each of the skin's joints, from what galley_world_pose wrote. */
galley_error* galley_skinning_matrices(const galley_skin* skin, const galley_matrix* world, uint32_t node_count,
                                       galley_matrix* out) GALLEY_NOEXCEPT;

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
