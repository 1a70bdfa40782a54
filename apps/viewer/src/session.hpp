// One input, kept up to date: its cook, its asset server, and the model, scene or texture that is being shown.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "background_cook.hpp"
#include "census.hpp"
#include "galley/bridge/snapshot.hpp"
#include "galley/bridge/uploader.hpp"
#include "galley/cook/preview.hpp"
#include "galley/runtime/subject.hpp"

namespace galley::viewer {

class Document;

class Session {
public:
    /// Returns at once: sources are cooked and assets loaded as `update` is called. `wake` is called from another
    /// thread when there is something to update. The world and the image in `start` must outlive the session.
    [[nodiscard]] static Result<std::unique_ptr<Session>> open(render::World& world, const std::filesystem::path& input,
                                                               bridge::SnapshotOptions start,
                                                               std::function<void()> wake);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    /// Returns whether anything has changed. With nothing to do, it takes one `stat` at most.
    bool update(float elapsed_s);
    /// Whether it has work that `update` should get on with at once.
    [[nodiscard]] bool loading() const { return server_ && (coming_ || !server_->progress().idle()); }
    /// "Cooking 3 of 40", or empty.
    [[nodiscard]] std::string activity() const;
    /// All that is wrong just now. What has been mended is no longer listed.
    [[nodiscard]] Diagnostics problems();

    [[nodiscard]] const std::filesystem::path& input() const { return input_; }
    [[nodiscard]] const cook::Preview& preview() const { return preview_; }
    /// Both are null until the first cook has ended.
    [[nodiscard]] runtime::Server* server() { return server_.get(); }
    [[nodiscard]] Census* census() { return census_.get(); }

    /// Null while there is none to show.
    [[nodiscard]] Document* document() { return document_.get(); }
    /// Closes the document, edits and all, and opens this model or scene as soon as it can.
    void show(std::string name);
    [[nodiscard]] Result<> set_environment(const ktx::FloatImage& image);

    /// The texture that is being looked at, or null.
    [[nodiscard]] const runtime::Handle<runtime::Texture>& texture() const { return texture_; }
    void show_texture(runtime::Handle<runtime::Texture> texture) { texture_ = std::move(texture); }

    /// A free name for the document as a new scene: beside its source, or else in the working folder.
    [[nodiscard]] std::filesystem::path new_scene_path() const;
    /// Empty, unless such a scene would name its model from a source folder that is only a guess.
    [[nodiscard]] std::string doubt_of_names() const;

private:
    /// A subject whose assets are on their way.
    struct Coming {
        runtime::Subject subject;
        std::vector<runtime::AnyHandle> assets;
    };

    Session(render::World& world, std::filesystem::path input, cook::Preview preview, bridge::SnapshotOptions start);
    [[nodiscard]] Result<> open_server();
    [[nodiscard]] bool take_cook();
    [[nodiscard]] bool poll();
    void choose();
    void open_document(const runtime::Subject& subject);
    [[nodiscard]] std::filesystem::path source_of(const std::string& name) const;

    render::World& world_;
    std::filesystem::path input_;
    cook::Preview preview_;
    bridge::SnapshotOptions start_;
    std::unique_ptr<BackgroundCook> cook_;
    bridge::WorldUploader uploader_{world_};
    std::unique_ptr<runtime::Server> server_;
    std::unique_ptr<Census> census_;
    std::optional<Coming> coming_;
    std::unique_ptr<Document> document_;
    runtime::Handle<runtime::Texture> texture_;

    bool must_choose_ = true;
    std::uint64_t event_count_ = 0;
    Diagnostics cook_problems_;
    Result<> polled_;
    Result<> opened_;
};

}  // namespace galley::viewer
