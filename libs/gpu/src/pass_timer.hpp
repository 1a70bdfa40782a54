// GPU time for each pass, read back without waiting.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "galley/gpu/frame_graph.hpp"

namespace galley::gpu {

inline constexpr std::uint32_t most_passes = 255;

class PassTimer {
public:
    explicit PassTimer(Device& device) : device_(device) {}
    PassTimer(const PassTimer&) = delete;
    PassTimer& operator=(const PassTimer&) = delete;
    ~PassTimer() { device_.retire({.queries = queries_}); }

    [[nodiscard]] Result<> begin_frame(std::uint32_t pass_count) {
        if (!queries_) {
            const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                             .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                             .queryCount = frame_count * stamps_per_frame};
            GALLEY_TRY(
                check(device_.vk().vkCreateQueryPool(device_.handle(), &info, nullptr, &queries_), "time passes"));
        }
        current_ = (current_ + 1) % frame_count;
        frames_[current_].ticket = device_.open_ticket();
        frames_[current_].passes.clear();
        device_.vk().vkCmdResetQueryPool(device_.commands(), queries_, current_ * stamps_per_frame, pass_count + 1);
        stamp();
        return {};
    }

    void end_pass(std::string_view name) {
        frames_[current_].passes.push_back({.name = name});
        stamp();
    }

    [[nodiscard]] std::span<const PassTime> times(Ticket ticket) {
        for (std::uint32_t age = 0; age < frame_count; ++age) {
            const std::uint32_t index = (current_ + frame_count - age) % frame_count;
            if (ticket != 0 && frames_[index].ticket == ticket && device_.finished(ticket)) return read(index);
        }
        return {};
    }

private:
    static constexpr std::uint32_t frame_count = submissions_in_flight + 1;
    static constexpr std::uint32_t stamps_per_frame = most_passes + 1;

    struct Frame {
        Ticket ticket = 0;
        std::vector<PassTime> passes{};
    };

    void stamp() {
        const auto query = static_cast<std::uint32_t>(frames_[current_].passes.size()) + current_ * stamps_per_frame;
        device_.vk().vkCmdWriteTimestamp2(device_.commands(), VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, queries_, query);
    }

    std::span<const PassTime> read(std::uint32_t index) {
        std::vector<PassTime>& passes = frames_[index].passes;
        std::array<std::uint64_t, stamps_per_frame> stamps{};
        const VkResult result = device_.vk().vkGetQueryPoolResults(
            device_.handle(), queries_, index * stamps_per_frame, static_cast<std::uint32_t>(passes.size()) + 1,
            sizeof(stamps), stamps.data(), sizeof(stamps[0]), VK_QUERY_RESULT_64_BIT);
        if (result != VK_SUCCESS) return {};
        const double ms_per_tick = device_.info().limits.timestampPeriod * 1e-6;
        for (std::size_t pass = 0; pass < passes.size(); ++pass) {
            passes[pass].gpu_ms = static_cast<double>(stamps[pass + 1] - stamps[pass]) * ms_per_tick;
        }
        return passes;
    }

    Device& device_;
    VkQueryPool queries_ = VK_NULL_HANDLE;
    std::array<Frame, frame_count> frames_;
    std::uint32_t current_ = 0;
};

}  // namespace galley::gpu
