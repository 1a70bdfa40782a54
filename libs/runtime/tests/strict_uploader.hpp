#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "galley/runtime/uploader.hpp"

namespace galley::runtime {

/// Fails the test if the server breaks a promise of uploader.hpp, and logs the calls: "texture 1", "free 1".
class StrictUploader final : public Uploader {
public:
    StrictUploader() = default;
    StrictUploader(const StrictUploader&) = delete;
    StrictUploader& operator=(const StrictUploader&) = delete;
    ~StrictUploader() override { EXPECT_EQ(live_.size(), 0) << "resources were never freed"; }

    [[nodiscard]] ktx::GpuFormats texture_formats() const override { return formats; }

    Result<Resource> upload_texture(const ktx::Texture& /*texture*/, std::string_view name) override {
        return make(AssetKind::texture, name, {});
    }

    Result<Resource> upload_mesh(const format::Mesh& /*mesh*/, std::string_view name) override {
        return make(AssetKind::mesh, name, {});
    }

    Result<Resource> upload_material(const BasicMaterial<Resource>& material, std::string_view name) override {
        std::vector<Resource> textures;
        for (const auto& map : material.maps) {
            if (map) textures.push_back(map->texture);
        }
        return make(AssetKind::material, name, textures);
    }

    Result<Resource> upload_shader(std::span<const std::byte> shader, std::string_view name) override {
        if (as_text(shader).contains("oops")) return fail("shader.syntax", "line 1: oops");
        return make(AssetKind::shader, name, {});
    }

    void free(AssetKind kind, Resource resource) noexcept override {
        EXPECT_EQ(std::this_thread::get_id(), thread_);
        const auto freed = live_.extract(resource);
        ASSERT_TRUE(freed && freed.mapped().kind == kind) << resource;
        EXPECT_EQ(freed.mapped().users, 0) << "a texture was freed before its material";
        for (const Resource texture : freed.mapped().textures) --live_[texture].users;
        log.push_back(formatted("free {}", resource));
    }

    [[nodiscard]] bool is_live(Resource resource) const { return live_.contains(resource); }
    [[nodiscard]] std::size_t live() const { return live_.size(); }
    [[nodiscard]] std::vector<std::string> take_log() { return std::exchange(log, {}); }

    ktx::GpuFormats formats;
    std::vector<std::string> log;
    /// Runs before each upload, and may refuse it.
    std::function<Result<>(std::string_view name)> before_upload;

private:
    struct Live {
        AssetKind kind = AssetKind::raw;
        std::vector<Resource> textures;
        int users = 0;
    };

    Result<Resource> make(AssetKind kind, std::string_view name, const std::vector<Resource>& textures) {
        EXPECT_EQ(std::this_thread::get_id(), thread_);
        if (before_upload) GALLEY_TRY(before_upload(name));
        for (const Resource texture : textures) {
            EXPECT_TRUE(is_live(texture));
            ++live_[texture].users;
        }
        live_[++last_] = {.kind = kind, .textures = textures};
        log.push_back(formatted("{} {}", to_string(kind), last_));
        return last_;
    }

    std::thread::id thread_ = std::this_thread::get_id();
    std::map<Resource, Live> live_;
    Resource last_ = 0;
};

}  // namespace galley::runtime
