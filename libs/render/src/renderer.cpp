#include "galley/render/renderer.hpp"

#include <cmath>

#include "frame_history.hpp"
#include "galley/gpu/bindless.hpp"
#include "passes/clusters.hpp"
#include "passes/finish.hpp"
#include "passes/occlusion.hpp"
#include "passes/sorted.hpp"
#include "passes/update.hpp"

namespace galley::render {
namespace {

static_assert(sizeof(glsl::View) % 16 == 0);
static_assert(glsl::debug_albedo == std::to_underlying(DebugView::albedo));
static_assert(glsl::debug_lod == std::to_underlying(DebugView::lod));

const std::initializer_list<gpu::EmbeddedShader> embedded_shaders{
#include "embedded_shaders.inc"
};

Result<> require(bool holds, std::string_view rule) {
    if (holds) return {};
    return fail(codes::bad_frame, "{}", rule);
}

/// Written so that a value that is not a number fails.
Result<> check(const Settings& settings) {
    const ShadowSettings& shadows = settings.shadows;
    GALLEY_TRY(require(settings.samples == 1 || settings.samples == 4, "there must be 1 or 4 samples"));
    GALLEY_TRY(require(std::abs(settings.exposure_stops) <= 64, "the exposure must be within 64 stops of 0"));
    GALLEY_TRY(require(std::min(shadows.cascade_size, shadows.tile_size) >= smallest_shadow_view &&
                           std::max({shadows.cascade_size, shadows.tile_size, shadows.tile_count}) <= 8192,
                       "cascades and shadow tiles must be 16 to 8192 texels wide, and the tiles at most 8192"));
    return require(shadows.distance_m > 0 && std::isfinite(shadows.distance_m),
                   "the shadow distance must be positive and finite");
}

Result<> check(const gpu::Device& device, const gpu::ImageDesc& target) {
    GALLEY_TRY(require(
        (target.format == VK_FORMAT_R8G8B8A8_UNORM || target.format == VK_FORMAT_B8G8R8A8_UNORM) && target.samples == 1,
        "the target must be RGBA8 or BGRA8 UNORM, with one sample"));
    return require(
        is_writable(device, target) || (target.usage & VK_IMAGE_USAGE_TRANSFER_DST_BIT) != 0,
        "the target needs TRANSFER_DST usage, or STORAGE usage in a format that this device's shaders write");
}

void describe_world(const World::State& world, glsl::Frame& out) {
    out.vertices = world.meshes.vertices().address();
    out.deformed = world.deformations.vertices().address();
    out.geometries = world.meshes.geometries.buffer().address();
    out.instances = world.instances.table.buffer().address();
    out.batches = world.batches.batch_buffer().address();
    out.levels = world.batches.level_buffer().address();
    out.materials = world.materials.table.buffer().address();
    out.lights = world.light_table.buffer().address();
    out.instance_count = world.instances.table.size();
    out.level_count = world.batches.level_count();
    out.bucket_count = count_of(world.batches.buckets());
    out.light_count = world.light_table.size();

    const Environment& environment = world.environment;
    const Sky& sky = environment.sky;
    const gpu::Image* const image = world.materials.image(environment.image);
    out.sky = {.zenith = sky.zenith,
               .horizon = sky.horizon,
               .ground = sky.ground,
               .glow = sky.glow,
               .toward_sun = unit_direction(sky.toward_sun)};
    out.sky_image = image ? image->sampled_index() : 0;
    out.environment_intensity = environment.intensity * environment.tint;
    out.environment_turn = {std::cos(environment.rotation_rad), std::sin(environment.rotation_rad)};
}

void describe_camera(const Frame& frame, glsl::Frame& out) {
    const Lens& lens = frame.lens;
    out.eye = lens.eye;
    out.right = lens.right;
    out.up = lens.up;
    out.forward = lens.forward;
    out.pixel_offset = {-lens.half_size.x, lens.half_size.y};
    out.pixel_scale = -2.0f * out.pixel_offset / glm::vec2(frame.size);
    out.depth_terms = lens.depth_terms;
    out.perspective = lens.perspective ? 1 : 0;
    out.size = frame.size;
    out.cluster_near_m = std::max(lens.near_m, 0.1f);
}

void describe_settings(const Settings& settings, glsl::Frame& out) {
    out.lod_error_px = settings.lod_error_px;
    out.frustum_culling = settings.frustum_culling ? 1 : 0;
    out.exposure = std::exp2(settings.exposure_stops);
    out.debug_view = std::to_underlying(settings.debug);
    out.wireframe = settings.wireframe ? 1 : 0;
    out.draw_sky = settings.transparent ? 0 : 1;
}

Result<> describe_samplers(gpu::Bindless& bindless, glsl::Frame& out) {
    const Sampler clamped{.wrap_s = Wrap::clamp, .wrap_t = Wrap::clamp};
    GALLEY_TRY_ASSIGN(out.linear_sampler, bindless.sampler({.sampler = clamped}));
    GALLEY_TRY_ASSIGN(out.panorama_sampler, bindless.sampler({.sampler = {.wrap_t = Wrap::clamp}}));
    GALLEY_TRY_ASSIGN(out.shadow_sampler, bindless.sampler({.sampler = clamped, .compare = true}));
    return {};
}

}  // namespace

struct Renderer::State {
    explicit State(gpu::Device& owner) : device(owner) {}

    gpu::Device& device;
    gpu::ShaderLibrary shaders{device, embedded_shaders};
    gpu::FrameGraph graph{device, shaders};
    FrameHistory history{device};

    VisibilityPass visibility;
    ShadowPlan shadow_plan;
    ShadowPass shadows;
    EnvironmentPass environment;
    SortedPass sorted;

    std::vector<glsl::View> views;
    /// The views, then the glsl::Frame.
    gpu::Buffer frame_buffer;

    Result<std::span<std::byte>> place_frame(Frame& frame);
    Result<> describe(const Frame& frame, std::span<std::byte> bytes);
    Result<Lighting> add_lighting(const Frame& frame, const Visibility& seen);
    Result<ImageId> add_picture(const Frame& frame);
    void commit(const Frame& frame);
    Result<> record(Frame& frame, const View& view, gpu::Image& target);
};

Result<std::span<std::byte>> Renderer::State::place_frame(Frame& frame) {
    const std::size_t view_bytes = std::span(views).size_bytes();
    GALLEY_TRY_ASSIGN(const std::span<std::byte> bytes, graph.upload(frame_buffer, view_bytes + sizeof(glsl::Frame)));
    frame.views = views;
    frame.views_address = frame_buffer.address();
    frame.address = frame.views_address + view_bytes;
    return bytes;
}

Result<> Renderer::State::describe(const Frame& frame, std::span<std::byte> bytes) {
    glsl::Frame out{};
    out.views = frame.views_address;
    out.cascade_fades_m = shadow_plan.cascade_fades_m();
    out.cascade_ends_m = shadow_plan.cascade_ends_m();
    describe_world(frame.world, out);
    describe_camera(frame, out);
    describe_settings(frame.settings, out);
    GALLEY_TRY(describe_samplers(device.bindless(), out));
    std::memcpy(std::ranges::copy(std::as_bytes(frame.views), bytes.data()).out, &out, sizeof(out));
    return {};
}

Result<Lighting> Renderer::State::add_lighting(const Frame& frame, const Visibility& seen) {
    const DebugView debug = frame.settings.debug;
    if (debug == DebugView::clusters) return Lighting{.clusters = add_light_clusters(frame)};
    if (debug == DebugView::ao) return Lighting{.occlusion = add_ambient_occlusion(frame, seen.depth)};
    if (debug != DebugView::none) return Lighting{};
    GALLEY_TRY_ASSIGN(const EnvironmentMaps maps, environment.add(frame));
    GALLEY_TRY_ASSIGN(const ShadowMaps shadow_maps, shadows.add(frame, shadow_plan, sorted.receivers_with(seen)));
    return Lighting{.clusters = add_light_clusters(frame),
                    .shadows = shadow_maps,
                    .environment = maps,
                    .occlusion = add_ambient_occlusion(frame, seen.depth)};
}

Result<ImageId> Renderer::State::add_picture(const Frame& frame) {
    GALLEY_TRY(sorted.add_culling(frame));
    GALLEY_TRY_ASSIGN(const Visibility seen, visibility.add(frame));
    if (frame.settings.debug == DebugView::overdraw) return sorted.add_overdraw(frame, seen);
    GALLEY_TRY_ASSIGN(const Lighting lighting, add_lighting(frame, seen));
    const ImageId color = add_opaque_shading(frame, seen, lighting, sorted.backdrop_levels(frame));
    sorted.add_shading(frame, lighting, color, seen.depth);
    return color;
}

void Renderer::State::commit(const Frame& frame) {
    const World::State& world = frame.world;
    history.commit(
        {.instances_submitted = world.instances.size(),
         .lights = world.lights.size(),
         .shadow_views = count_of(views) - 1,
         .transient_bytes = graph.statistics().transient_bytes,
         .recorded_passes = graph.statistics().recorded_passes,
         .left_out = {.shadows = shadow_plan.left_out(),
                      .placeholders = world.instances.placeholder_count() + world.materials.with_stale_textures()}},
        {.sun = entry_capacity(frame, shadow_plan.sun_view_count()),
         .local = entry_capacity(frame, shadow_plan.local_view_count())});
}

Result<> Renderer::State::record(Frame& frame, const View& view, gpu::Image& target) {
    graph.reset();
    views.assign(1, frame.lens.encode(view.eye, {0, 0}, frame.size));
    shadow_plan.make(frame, view, views);

    // Staged ahead of the world's changes, whose size varies, so that it is where it was in earlier frames.
    GALLEY_TRY_ASSIGN(const std::span<std::byte> frame_bytes, place_frame(frame));
    GALLEY_TRY(add_world_update(frame));
    GALLEY_TRY(describe(frame, frame_bytes));
    FrameHistory::begin(frame);
    GALLEY_TRY_ASSIGN(const ImageId color, add_picture(frame));
    add_finishing(frame, color, target);
    GALLEY_TRY(history.add_readback(frame));
    GALLEY_TRY(graph.execute());
    commit(frame);
    return {};
}

Renderer::Renderer(gpu::Device& device) : state_(std::make_unique<State>(device)) {}
Renderer::Renderer(Renderer&& other) noexcept = default;
Renderer& Renderer::operator=(Renderer&& other) noexcept = default;
Renderer::~Renderer() = default;

Result<> Renderer::draw(World& world, const View& view, const Settings& settings, gpu::Image& target) {
    State& state = *state_;
    GALLEY_TRY(require(&world.state_->device == &state.device, "the world belongs to another device"));
    GALLEY_TRY(state.device.status());
    GALLEY_TRY(view.check());
    GALLEY_TRY(check(settings));
    GALLEY_TRY(check(state.device, target.desc()));
    const glm::uvec2 size = target.desc().size;
    Frame frame{.graph = state.graph,
                .world = *world.state_,
                .settings = settings,
                .lens = Lens(view, static_cast<float>(size.x) / static_cast<float>(size.y)),
                .size = size};
    const bool was_baked = frame.world.baked.current;
    Result<> recorded = state.record(frame, view, target);
    if (!recorded) frame.world.baked.current = was_baked;
    frame.world.updates_lost = !recorded;
    return recorded;
}

Result<ktx::Image> Renderer::draw_picture(World& world, const View& view, const Settings& settings, glm::uvec2 size) {
    const gpu::ImageDesc desc{.size = size, .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    GALLEY_TRY_ASSIGN(gpu::Image target, gpu::Image::create(state_->device, desc));
    GALLEY_TRY(draw(world, view, settings, target));
    GALLEY_TRY_ASSIGN(const Bytes texels, target.download(4));
    ktx::Image picture = ktx::Image::sized(size.x, size.y);
    std::memcpy(picture.rgba.data(), texels.data(), texels.size());
    return picture;
}

const Statistics& Renderer::statistics() {
    return state_->history.newest_finished(state_->graph);
}

std::string Renderer::graphviz() const {
    return state_->graph.graphviz();
}

gpu::GraphOutline Renderer::outline() const {
    return state_->graph.outline();
}

std::vector<Error> Renderer::shader_errors() const {
    return state_->shaders.errors();
}

Result<std::size_t> Renderer::reload_shaders(const std::filesystem::path& folder) {
    return state_->shaders.reload(folder);
}

}  // namespace galley::render
