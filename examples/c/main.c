/* Loads a cooked model from C through an uploader of its own, lists its meshes, and plays its first clip.
 *
 *     example_c COOKED_FOLDER_OR_PACK MODEL_NAME
 */
#include <galley.h>

#include <stdio.h>
#include <stdlib.h>

/* An engine would hand these bytes to its graphics API, and keep what that returns in `*out`. */
typedef struct Gpu {
    galley_resource last_resource;
    int live_resources;
} Gpu;

static const char* allocate(Gpu* gpu, galley_resource* out) {
    *out = ++gpu->last_resource;
    ++gpu->live_resources;
    return NULL;
}

static const char* upload_texture(void* gpu, const galley_texture* texture, const char* name, galley_resource* out) {
    galley_texture_info info;
    galley_texture_describe(texture, &info);
    if (info.faces != 1 || info.layers != 0) return "this engine has only 2D textures";
    printf("upload %s: %ux%u, %u levels, VkFormat %u\n", name, info.width, info.height, info.levels, info.format);
    return allocate(gpu, out);
}

static const char* upload_mesh(void* gpu, const galley_mesh* mesh, const char* name, galley_resource* out) {
    galley_mesh_info info;
    galley_mesh_describe(mesh, &info);
    printf("upload %s: %zu bytes\n", name, info.data.size);
    return allocate(gpu, out);
}

static void free_resource(void* gpu, galley_kind kind, galley_resource resource) {
    (void)kind;
    (void)resource;
    --((Gpu*)gpu)->live_resources;
}

/* Prints and frees an error, if there is one. */
static bool succeeded(galley_error* error) {
    if (!error) return true;
    fprintf(stderr, "%s: %s\n", error->code, error->message);
    galley_error_free(error);
    return false;
}

static void print_meshes(const galley_model* model) {
    galley_model_mesh_info mesh;
    for (uint32_t index = 0; galley_model_mesh(model, index, &mesh); ++index) {
        for (uint32_t primitive = 0; primitive < mesh.primitive_count; ++primitive) {
            galley_level level;
            const galley_material* material = NULL;
            galley_material_info paint;
            galley_mesh_level(mesh.mesh, primitive, 0, &level);
            galley_model_material(model, index, primitive, GALLEY_NO_INDEX, &material);
            galley_material_describe(material, &paint);
            printf("mesh '%s': %u indices, material '%s'\n", mesh.name, level.index_count, paint.name);
        }
    }
}

/* Prints where the last node is at three times in the clip. */
static bool play(const galley_model* model, const galley_model_clip_info* clip) {
    galley_rig* rig = NULL;
    if (!succeeded(galley_rig_create(model, &rig))) return false;
    galley_pose pose = {.node_count = galley_rig_node_count(rig),
                        .morph_weight_count = galley_rig_morph_weight_count(rig)};
    pose.locals = calloc(pose.node_count, sizeof *pose.locals);
    pose.morph_weights = calloc(pose.morph_weight_count + 1, sizeof *pose.morph_weights);
    galley_matrix* world = calloc(pose.node_count, sizeof *world);

    galley_node last;
    bool ok = (pose.locals && pose.morph_weights && world && galley_model_node(model, pose.node_count - 1, &last)) != 0;
    for (int step = 0; ok && step <= 2; ++step) {
        const float time_s = galley_clip_duration_s(clip->clip) * (float)step / 2;
        ok = succeeded(galley_sample(rig, clip->clip, time_s, false, &pose));
        if (ok) ok = succeeded(galley_world_pose(rig, &pose, NULL, world));
        const float* position = &world[pose.node_count - 1].m[12];
        if (ok) {
            printf("'%s' at %.2f s: '%s' is at %.2f %.2f %.2f\n", clip->name, time_s, last.name, position[0],
                   position[1], position[2]);
        }
    }
    free(world);
    free(pose.morph_weights);
    free(pose.locals);
    galley_rig_destroy(rig);
    return ok;
}

int main(int argc, char** argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s COOKED_FOLDER_OR_PACK MODEL_NAME\n", argv[0]);
        return 2;
    }
    Gpu gpu = {0};
    const galley_server_options options = {
        .path = argv[1],
        .uploader = {.user = &gpu, .upload_texture = upload_texture, .upload_mesh = upload_mesh, .free = free_resource},
    };
    galley_server* server = NULL;
    if (!succeeded(galley_server_create(&options, &server))) return 1;

    /* A game would call galley_update each frame, and draw the model once galley_get_model gives it. */
    const galley_handle handle = galley_load(server, GALLEY_MODEL, argv[2], GALLEY_NORMAL);
    bool ok = succeeded(galley_wait(server, handle, GALLEY_NO_TIME_LIMIT));
    if (ok) {
        const galley_model* model = galley_get_model(server, handle);
        galley_model_clip_info clip;
        print_meshes(model);
        if (galley_model_clip(model, 0, &clip)) ok = play(model, &clip);
    }

    galley_release(server, handle);
    const size_t leaks = galley_server_destroy(server, NULL, NULL);
    printf("%zu assets leaked, %d resources left\n", leaks, gpu.live_resources);
    if (!ok) return 1;
    return 0;
}
