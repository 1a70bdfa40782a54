// The statistics of the frames in flight: the CPU's part is known at once, and the GPU's when it has finished.
#pragma once

#include "galley/render/renderer.hpp"
#include "passes/frame.hpp"

namespace galley::render {

/// The room in each phase's list of casters.
struct CasterCapacity {
    std::uint32_t sun = 0;
    std::uint32_t local = 0;
};

class FrameHistory {
public:
    explicit FrameHistory(gpu::Device& device) : device_(device) {}

    /// Adds the pass that zeroes `frame.tallies`.
    static void begin(Frame& frame);
    /// Adds the pass that reads them back.
    [[nodiscard]] Result<> add_readback(const Frame& frame);
    /// Once the frame has been recorded. `counts` has the CPU's part.
    void commit(const Statistics& counts, CasterCapacity capacity);

    [[nodiscard]] const Statistics& newest_finished(gpu::FrameGraph& graph);

private:
    struct Pending {
        gpu::Ticket ticket = 0;
        Statistics counts{};
        CasterCapacity capacity{};
        gpu::Buffer tallies{};
    };

    [[nodiscard]] Pending& slot(std::uint64_t frame) { return pending_[frame % pending_.size()]; }

    gpu::Device& device_;
    std::array<Pending, gpu::submissions_in_flight + 1> pending_;
    std::uint64_t frame_count_ = 0;
    Statistics statistics_;
};

}  // namespace galley::render
