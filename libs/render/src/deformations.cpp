#include "deformations.hpp"

namespace galley::render {

void Deformations::store(StoredPose& stored, const Pose& pose) {
    stored.joint_count = count_of(pose.skinning_matrices);
    stored.weight_count = count_of(pose.morph_weights);
    stored.version = ++last_version_;
    stored.rows.resize(3 * pose.skinning_matrices.size() + (pose.morph_weights.size() + 3) / 4);
    auto* next = reinterpret_cast<std::byte*>(stored.rows.data());
    for (const glm::mat4& m : pose.skinning_matrices) {
        // Whole columns copy fastest: each overwrites the w of the one before.
        for (int column = 0; column < 3; ++column) {
            std::memcpy(next + column * sizeof(glm::vec3), &m[column], sizeof(glm::vec4));
        }
        std::memcpy(next + 3 * sizeof(glm::vec3), &m[3], sizeof(glm::vec3));
        next += 4 * sizeof(glm::vec3);
    }
    std::ranges::copy(std::as_bytes(pose.morph_weights), next);
}

PoseHandle Deformations::add(const Pose& pose) {
    const PoseHandle handle = poses_.add({});
    store(poses_[index_of(handle)], pose);
    return handle;
}

Result<> Deformations::replace(PoseHandle handle, const Pose& pose) {
    StoredPose* const stored = poses_.find(handle);
    if (!stored) return stale("pose");
    store(*stored, pose);
    return {};
}

Result<std::uint32_t> Deformations::attach(std::uint32_t instance, PoseHandle pose, std::uint32_t geometry,
                                           std::uint32_t vertex_count) {
    const std::size_t words = glsl::deformed_header_words + std::size_t{glsl::deformed_vertex_words} * vertex_count;
    GALLEY_TRY_ASSIGN(const gpu::Arena::Range range, arena_.allocate(words * sizeof(std::uint32_t)));
    detach(instance);
    instances_[instance] = {.pose = pose, .geometry = geometry, .vertex_count = vertex_count, .range = range};
    return range.offset / 4;
}

void Deformations::detach(std::uint32_t instance) {
    if (const auto node = instances_.extract(instance)) arena_.free(node.mapped().range);
}

Result<DeformWork> Deformations::upload(bool all) {
    DeformWork work;
    std::uint32_t row_count = 0;
    jobs_.clear();
    changed_poses_.clear();
    for (auto& [instance, deformed] : instances_) {
        StoredPose* const found = poses_.find(deformed.pose);
        StoredPose& pose = found ? *found : rest_;
        if (std::exchange(deformed.version, pose.version) == pose.version && !all) continue;
        if (pose.first_row == glsl::none) {
            pose.first_row = std::exchange(row_count, row_count + count_of(pose.rows));
            changed_poses_.push_back(&pose);
        }
        jobs_.push_back({.geometry = deformed.geometry,
                         .vertex_count = deformed.vertex_count,
                         .deformed = deformed.range.offset / 4,
                         .pose = pose.first_row,
                         .joint_count = pose.joint_count,
                         .weight_count = pose.weight_count});
        work.most_vertices = std::max(work.most_vertices, deformed.vertex_count);
    }
    for (StoredPose* pose : changed_poses_) pose->first_row = glsl::none;

    GALLEY_TRY(job_buffer_.assign(device_, std::as_bytes(std::span(jobs_))));
    GALLEY_TRY(pose_buffer_.reserve(device_, row_count * sizeof(glm::vec4)));
    GALLEY_TRY_ASSIGN(const std::span<std::byte> bytes, pose_buffer_.write(row_count * sizeof(glm::vec4)));
    for (std::byte* next = bytes.data(); const StoredPose* pose : changed_poses_) {
        next = std::ranges::copy(std::as_bytes(std::span(pose->rows)), next).out;
    }
    work.job_count = count_of(jobs_);
    work.jobs = job_buffer_.address();
    work.poses = pose_buffer_.address();
    return work;
}

}  // namespace galley::render
