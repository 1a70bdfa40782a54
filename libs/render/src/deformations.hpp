// Poses, and the vertices that each posed instance has to itself.
#pragma once

#include <unordered_map>

#include "meshes.hpp"

namespace galley::render {

/// What deform.comp has to do in a frame.
struct DeformWork {
    std::uint32_t job_count = 0;
    std::uint32_t most_vertices = 0;
    VkDeviceAddress jobs = 0;
    VkDeviceAddress poses = 0;
};

class Deformations {
public:
    explicit Deformations(gpu::Device& device) : device_(device), arena_(device) {}

    [[nodiscard]] PoseHandle add(const Pose& pose);
    [[nodiscard]] Result<> replace(PoseHandle handle, const Pose& pose);
    void remove(PoseHandle handle) { poses_.remove(handle); }

    /// Gives an instance vertices of its own in place of any that it had, and returns glsl::Instance::deformed.
    [[nodiscard]] Result<std::uint32_t> attach(std::uint32_t instance, PoseHandle pose, std::uint32_t geometry,
                                               std::uint32_t vertex_count);
    void detach(std::uint32_t instance);

    /// Uploads the poses that have changed, or all, and a job for each instance that they move.
    [[nodiscard]] Result<DeformWork> upload(bool all);
    [[nodiscard]] const gpu::Buffer& vertices() const { return arena_.buffer(); }

private:
    struct StoredPose {
        /// As glsl::DeformJob::pose describes them.
        std::vector<glm::vec4> rows{};
        std::uint32_t joint_count = 0;
        std::uint32_t weight_count = 0;
        std::uint64_t version = 0;
        /// Where it is in the upload that is being made, or `none`.
        std::uint32_t first_row = glsl::none;
    };
    struct Deformed {
        PoseHandle pose{};
        std::uint32_t geometry = 0;
        std::uint32_t vertex_count = 0;
        gpu::Arena::Range range{};
        /// Of the pose that its vertices are in.
        std::uint64_t version = 0;
    };

    void store(StoredPose& stored, const Pose& pose);

    gpu::Device& device_;
    gpu::Arena arena_;
    SlotMap<PoseHandle, StoredPose> poses_;
    /// Stands in for a stale one.
    StoredPose rest_{.version = 1};
    std::uint64_t last_version_ = 1;
    std::unordered_map<std::uint32_t, Deformed> instances_;

    std::vector<glsl::DeformJob> jobs_;
    std::vector<StoredPose*> changed_poses_;
    gpu::Buffer job_buffer_;
    gpu::Buffer pose_buffer_;
};

}  // namespace galley::render
