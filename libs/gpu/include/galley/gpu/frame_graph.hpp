// A frame as passes that declare what they read and write (O'Donnell, "FrameGraph", GDC 2017). From that the graph
// orders the passes, drops those that feed nothing, places the barriers, and lets transient resources whose lifetimes
// do not overlap share memory. It is declared anew each frame; a frame like the last allocates nothing.
//
// Where a frame's commands are what they were a few frames ago, it runs the command buffers that it recorded then. So
// keep what changes in every frame, such as a camera, in a buffer and not in push constants.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "galley/gpu/bindless.hpp"
#include "galley/gpu/buffer.hpp"
#include "galley/gpu/image.hpp"
#include "galley/gpu/shader_library.hpp"

namespace galley::gpu {

/// Valid for one frame. The default refers to nothing: a pass may declare it, and it resolves to 0.
template <class Resource>
struct GraphId {
    std::uint32_t value = 0;

    explicit operator bool() const { return value != 0; }
};
using ImageId = GraphId<Image>;
using BufferId = GraphId<Buffer>;

/// A write keeps what earlier passes wrote, and may read it.
enum class Access : std::uint8_t {
    shader_read,
    shader_write,
    color_attachment,
    depth_attachment,
    indirect_read,
    copy_read,
    copy_write,
};

struct Use {
    template <class Resource>
    Use(GraphId<Resource> id, Access how) : resource(id.value), access(how) {}

    std::uint32_t resource;
    Access access;
};

template <class Resource>
[[nodiscard]] Use reads(GraphId<Resource> id) {
    return {id, Access::shader_read};
}

template <class Resource>
[[nodiscard]] Use writes(GraphId<Resource> id) {
    return {id, Access::shader_write};
}

struct Attachments {
    ImageId color{};
    /// Receives the mean of a multisampled `color`, which is then not kept.
    ImageId resolved{};
    ImageId depth{};
    /// Clearing is to zero, which under reverse Z is infinitely far.
    bool clear_color = true;
    bool clear_depth = true;
};

class FrameGraph;
struct CommandList;

/// What a pass records with. It resolves only what the pass declared. A failure, such as a pipeline that cannot be
/// made, comes back from `FrameGraph::execute`.
class PassContext {
public:
    [[nodiscard]] const Image& image(ImageId id) const;
    [[nodiscard]] const Buffer& buffer(BufferId id) const;
    [[nodiscard]] std::uint32_t sampled(ImageId id) const { return id ? image(id).sampled_index() : 0; }
    [[nodiscard]] std::uint32_t storage(ImageId id, std::uint32_t level = 0) const {
        return id ? image(id).storage_index(level) : 0;
    }
    [[nodiscard]] VkDeviceAddress address(BufferId id) const { return id ? buffer(id).address() : 0; }

    /// Padding in `Constants` would make equal frames look different.
    template <class Constants>
    void push(const Constants& constants) {
        static_assert(sizeof(Constants) <= push_constant_bytes && sizeof(Constants) % 4 == 0);
        static_assert(std::is_trivially_copyable_v<Constants>);
        push_bytes(std::as_bytes(std::span(&constants, 1)));
    }

    template <class Constants>
    void dispatch(const PipelineDesc& pipeline, glm::uvec3 groups, const Constants& constants) {
        push(constants);
        dispatch_groups(pipeline, groups);
    }

    /// Between a dispatch or copy and a later dispatch of the same pass that reads what it wrote.
    void barrier();
    void zero(BufferId id);
    /// Copies as much as fits.
    void copy(BufferId from, BufferId to);
    /// Fills the top level from tightly packed texels.
    void copy(BufferId from, ImageId to);
    /// The top level, converted to the other's format.
    void copy(ImageId from, ImageId to);

    /// Sets the viewport to the whole of the attachments, with depth writes on.
    void begin_drawing(const Attachments& attachments);
    void end_drawing();
    /// The attachments supply the pipeline's formats and sample count.
    void bind(PipelineDesc pipeline);
    void bind_indices(const Buffer& indices, VkIndexType type);
    void set_viewport(const Rectangle& viewport, const Rectangle& scissor);
    void set_faces(VkCullModeFlags cull, VkFrontFace front);
    void set_depth_write(bool write);
    /// Draws VkDrawIndexedIndirectCommands from the one at index `first`: `count` of them, or the number at index
    /// `count_index` of `counts` if that is less.
    void draw(BufferId commands, std::uint32_t first, std::uint32_t count, BufferId counts, std::uint32_t count_index);

private:
    friend FrameGraph;
    PassContext(const FrameGraph& graph, Device& device, ShaderLibrary& shaders, CommandList& list)
        : graph_(graph), device_(device), shaders_(shaders), list_(list) {}
    void push_bytes(std::span<const std::byte> bytes);
    void dispatch_groups(const PipelineDesc& pipeline, glm::uvec3 groups);
    void bind_pipeline(const PipelineDesc& pipeline, VkPipelineBindPoint point);

    const FrameGraph& graph_;
    Device& device_;
    ShaderLibrary& shaders_;
    CommandList& list_;
    Attachments attachments_;
    PipelineDesc bound_;
    Result<> status_;
};

struct PassTime {
    std::string_view name{};
    double gpu_ms = 0;
};

struct GraphStatistics {
    std::uint32_t passes = 0;
    std::uint32_t culled_passes = 0;
    /// Those whose commands had changed, and so were handed to the driver again.
    std::uint32_t recorded_passes = 0;
    /// Held for transients, and what they would take if none shared.
    std::uint64_t transient_bytes = 0;
    std::uint64_t unshared_bytes = 0;
};

/// A frame as it was declared, for tools to show.
struct GraphOutline {
    struct Resource {
        std::string_view name{};
        /// "1280x720", or "4 KiB".
        std::string size{};
        bool imported = false;
    };
    struct Pass {
        std::string_view name{};
        /// False if it was dropped, because it feeds nothing.
        bool kept = false;
        /// Indices into `resources`.
        std::vector<std::uint32_t> reads{};
        std::vector<std::uint32_t> writes{};
    };

    std::vector<Resource> resources{};
    std::vector<Pass> passes{};

    [[nodiscard]] std::string graphviz() const;
};

/// Names must outlive the graph, as literals do.
class FrameGraph {
public:
    FrameGraph(Device& device, ShaderLibrary& shaders);
    FrameGraph(const FrameGraph&) = delete;
    FrameGraph& operator=(const FrameGraph&) = delete;
    ~FrameGraph();

    /// Forgets the last frame's passes and resources.
    void reset();

    /// A transient's contents are undefined until a pass writes them, and lost after the last pass that uses them.
    [[nodiscard]] ImageId create_image(std::string_view name, const ImageDesc& desc);
    [[nodiscard]] BufferId create_buffer(std::string_view name, VkDeviceSize size);
    /// A resource that outlives the frame, so a pass that writes it is never dropped. Import each once a frame.
    [[nodiscard]] ImageId import(std::string_view name, Image& image);
    [[nodiscard]] BufferId import(std::string_view name, const Buffer& buffer);
    [[nodiscard]] ImageDesc desc(ImageId id) const;

    /// Bytes to fill before `execute`, which copies them to the start of `buffer` ahead of every pass. The buffer grows
    /// to hold them. Unlike Buffer::write, this is replayed with the frame.
    [[nodiscard]] Result<std::span<std::byte>> upload(Buffer& buffer, std::size_t size);
    [[nodiscard]] Result<> upload(Buffer& buffer, std::span<const std::byte> bytes);

    /// A pass sees what the passes added before it write. `record(PassContext&)` is called from `execute`, so it must
    /// capture by value whatever will be gone by then.
    template <class Record>
    void add_pass(std::string_view name, std::initializer_list<Use> uses, const Record& record) {
        static_assert(sizeof(Record) <= sizeof(Closure::captures) && std::is_trivially_copyable_v<Record>);
        Closure& closure = add_closure(name, uses);
        ::new (closure.captures.data()) Record(record);
        closure.call = [](const void* captures, PassContext& pass) { (*static_cast<const Record*>(captures))(pass); };
    }

    /// Adds the frame to the device's next submission, as Device::run does. If it fails, it has added nothing.
    [[nodiscard]] Result<> execute();

    /// Of the last `execute`.
    [[nodiscard]] const GraphStatistics& statistics() const;
    [[nodiscard]] GraphOutline outline() const;
    [[nodiscard]] std::string graphviz() const { return outline().graphviz(); }
    /// In the order they ran, for the frame in that submission. Empty unless it is recent and has finished.
    [[nodiscard]] std::span<const PassTime> pass_times(Ticket ticket);

private:
    friend PassContext;
    struct State;
    struct Closure {
        alignas(std::max_align_t) std::array<std::byte, 256> captures;
        void (*call)(const void* captures, PassContext& pass);
    };

    [[nodiscard]] Closure& add_closure(std::string_view name, std::initializer_list<Use> uses);

    std::unique_ptr<State> state_;
};

}  // namespace galley::gpu
