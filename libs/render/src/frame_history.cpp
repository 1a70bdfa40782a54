#include "frame_history.hpp"

namespace galley::render {
namespace {

using Tallies = std::array<glsl::Tally, raster_pass_names.size()>;

PassStatistics describe(const gpu::PassTime& time, const Tallies& tallies) {
    PassStatistics pass{.name = time.name, .gpu_ms = time.gpu_ms};
    for (std::size_t index = 0; index < tallies.size(); ++index) {
        if (raster_pass_names[index] != time.name) continue;
        pass.draws = tallies[index].draws;
        pass.instances = tallies[index].instances;
        pass.indices = std::uint64_t{tallies[index].indices_high} << 32 | tallies[index].indices_low;
    }
    return pass;
}

void count_casters(const Tallies& tallies, CasterCapacity capacity, Statistics& out) {
    using enum RasterPass;
    for (const RasterPass pass : {sun_shadows, late_sun_shadows, local_shadows, late_local_shadows}) {
        const glsl::Tally& tally = tallies[std::to_underlying(pass)];
        const bool is_local = pass == local_shadows || pass == late_local_shadows;
        const std::uint32_t drawn = std::min(tally.instances, is_local ? capacity.local : capacity.sun);
        out.left_out.shadow_casters += tally.instances - drawn;
        out.shadow_casters.drawn += drawn;
        out.shadow_casters.hidden += tally.hidden;
        out.shadow_casters.unneeded += tally.unneeded;
    }
}

}  // namespace

void FrameHistory::begin(Frame& frame) {
    frame.tallies = frame.graph.create_buffer("tallies", sizeof(Tallies));
    frame.graph.add_pass("zero tallies", {{frame.tallies, Access::copy_write}},
                         [&frame](PassContext& pass) { pass.zero(frame.tallies); });
}

Result<> FrameHistory::add_readback(const Frame& frame) {
    gpu::Buffer& buffer = slot(frame_count_ + 1).tallies;
    if (!buffer.handle()) {
        GALLEY_TRY_ASSIGN(buffer, gpu::Buffer::create(device_, sizeof(Tallies), gpu::Memory::readback));
    }
    const BufferId readback = frame.graph.import("readback", buffer);
    frame.graph.add_pass("read tallies", {{frame.tallies, Access::copy_read}, {readback, Access::copy_write}},
                         [&frame, readback](PassContext& pass) { pass.copy(frame.tallies, readback); });
    return {};
}

void FrameHistory::commit(const Statistics& counts, CasterCapacity capacity) {
    Pending& pending = slot(++frame_count_);
    pending.ticket = device_.open_ticket();
    pending.counts = counts;
    pending.counts.frame = frame_count_;
    pending.capacity = capacity;
}

const Statistics& FrameHistory::newest_finished(gpu::FrameGraph& graph) {
    for (std::uint64_t frame = frame_count_; frame > statistics_.frame && frame + pending_.size() > frame_count_;
         --frame) {
        const Pending& pending = slot(frame);
        if (!device_.finished(pending.ticket)) continue;
        Tallies tallies{};
        std::memcpy(tallies.data(), pending.tallies.mapped().data(), sizeof(tallies));
        const auto instances = [&](RasterPass pass) { return tallies[std::to_underlying(pass)].instances; };

        statistics_ = pending.counts;
        for (const gpu::PassTime& time : graph.pass_times(pending.ticket)) {
            statistics_.passes.push_back(describe(time, tallies));
        }
        statistics_.instances_drawn = instances(RasterPass::small) + instances(RasterPass::visibility) +
                                      instances(RasterPass::late_visibility) + instances(RasterPass::sorted);
        count_casters(tallies, pending.capacity, statistics_);
    }
    return statistics_;
}

}  // namespace galley::render
