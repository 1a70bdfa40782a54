// A GLB file as it grows. Its JSON comes first and says where everything after it lies, so all is planned before any of
// it is written.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "glb/accessor.hpp"

namespace galley::interchange::glb {

using Json = nlohmann::json;

/// Puts bytes at an offset. Any number of threads may use it at once.
using Sink = std::function<Result<>(std::uint64_t offset, std::span<const std::byte> bytes)>;

class Document {
public:
    explicit Document(GlbProfile profile) : profile_(profile) {}

    [[nodiscard]] GlbProfile profile() const { return profile_; }
    [[nodiscard]] bool web() const { return profile_ == GlbProfile::web; }

    /// Append to a top-level list, and return the index. Lists are kept as text, which takes a tenth of the memory.
    std::uint32_t add(std::string_view list, const Json& object);
    std::uint32_t add_text(std::string_view list, std::string_view object);
    /// An object's member for an extension, which is then declared.
    Json& extension(Json& object, std::string_view name, bool required = false);

    /// Each returns an accessor.
    std::uint32_t add(const Accessor& accessor);
    std::uint32_t add_floats(const SharedBytes& floats, const FloatFormat& format);
    /// For bytes that are not compressed, at an offset that `reserve` gave.
    std::uint32_t add_at(std::uint64_t offset, const Accessor& accessor);
    /// Returns a buffer view. `name` is for errors.
    std::uint32_t add_file(std::string name, DeferredFile file);

    /// The offset of room in the binary chunk, which a job must fill.
    [[nodiscard]] std::uint64_t reserve(std::uint64_t size);
    /// Jobs run on all threads while the file is written. Their sink's offsets are those of `reserve`.
    void add_job(std::function<Result<>(const Sink&)> job) { jobs_.push_back(std::move(job)); }

    /// Ends the adding, and gives the file's size.
    [[nodiscard]] Result<std::uint64_t> seal();
    /// Into as many zeros as `seal` said.
    [[nodiscard]] Result<> write(const Sink& sink) const;

    /// All but the top-level lists.
    Json json = {{"asset", {{"version", "2.0"}, {"generator", "Galley"}}}};

private:
    struct List {
        /// Ends with a comma.
        std::string text;
        std::uint32_t count = 0;
    };

    void declare(std::string_view name, bool required);
    /// Returns the offset of bytes that are at hand.
    std::uint64_t hold(const SharedBytes& bytes);
    void end_run();
    std::uint32_t add_view(std::uint64_t offset, const Accessor& accessor);
    void add_buffers_and_extensions();

    GlbProfile profile_;
    std::map<std::string_view, List> lists_;
    /// Whether each is required.
    std::map<std::string_view, bool> extensions_;
    std::vector<std::function<Result<>(const Sink&)>> jobs_;
    /// The last of the binary chunk: small arrays, gathered to be written at once.
    Bytes run_;
    std::uint64_t binary_size_ = 0;
    /// Of the buffer that compressed views pretend to lie in.
    std::uint64_t decoded_size_ = 0;
    /// Once sealed: all that comes before the binary chunk's data.
    std::vector<std::string> head_;
};

/// An object with this name and these extras, each if there is any.
[[nodiscard]] Json object_named(const std::string& name, const std::string& extras = {});

/// The shortest decimals that read back as these floats.
[[nodiscard]] Json number(float value);
[[nodiscard]] Json numbers(std::span<const float> values);

/// Bytes that are not UTF-8 are replaced.
[[nodiscard]] std::string to_text(const Json& value);

}  // namespace galley::interchange::glb
