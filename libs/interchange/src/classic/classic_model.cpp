// A reply's bytes. Both programs come from one build, so plain values are copied as they lie in memory.
#include "classic/classic_model.hpp"

#include <cstring>
#include <tuple>
#include <type_traits>

namespace galley::interchange::classic {
namespace {

/// A binding must name every member, so a member added to one of these structs cannot be left out unnoticed.
template <class T>
auto members_of(T& value) {
    const auto is = []<class... Types>() consteval { return (std::is_same_v<T, Types> || ...); };
    if constexpr (is.template operator()<Error, SourceLight, SourceCamera>()) {
        auto& [a, b] = value;
        return std::tie(a, b);
    } else if constexpr (is.template
                         operator()<Skin, MorphTarget, SourcePrimitive, KeyframeClip, SourceScene, SourceImage>()) {
        auto& [a, b, c] = value;
        return std::tie(a, b, c);
    } else if constexpr (is.template operator()<Diagnostic, SourceMesh, SourceMaterial, Map, Material, WorkerReply>()) {
        auto& [a, b, c, d] = value;
        return std::tie(a, b, c, d);
    } else if constexpr (is.template operator()<KeyframeChannel>()) {
        auto& [a, b, c, d, e] = value;
        return std::tie(a, b, c, d, e);
    } else if constexpr (is.template operator()<Node>()) {
        auto& [a, b, c, d, e, f, g, h, i, j] = value;
        return std::tie(a, b, c, d, e, f, g, h, i, j);
    } else if constexpr (is.template operator()<Primitive>()) {
        auto& [a, b, c, d, e, f, g, h, i, j, k] = value;
        return std::tie(a, b, c, d, e, f, g, h, i, j, k);
    } else {
        auto& [a, b, c, d, e, f, g, h, i, j, k, l, m] = value;
        return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m);
    }
}

/// Walks a value in the same order for writing and for reading.
class Archive {
public:
    Archive() = default;
    explicit Archive(std::span<const std::byte> input) : input_(input), reading_(true) {}

    // NOLINTNEXTLINE(misc-no-recursion): each call is for a smaller type
    template <class T>
    void transfer(T& value) {
        if constexpr (std::is_trivially_copyable_v<T>) {
            copy(std::as_writable_bytes(std::span(&value, 1)));
        } else if constexpr (requires { value.resize(0); }) {
            std::size_t count = value.size();
            transfer(count);
            cut_short_ |= reading_ && count > input_.size();
            value.resize(cut_short_ ? 0 : count);
            if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
                copy(std::as_writable_bytes(std::span(value)));
            } else {
                for (auto& element : value) transfer(element);
            }
        } else {
            std::apply([&](auto&... members) { (transfer(members), ...); }, members_of(value));
        }
    }

    void transfer(std::optional<Error>& error) {
        Error value = error.value_or(Error());
        transfer(value);
        if (!value.code.empty()) error = std::move(value);
    }

    void transfer(SharedBytes& shared) {
        Bytes bytes(shared.begin(), shared.end());
        transfer(bytes);
        shared = SharedBytes(std::move(bytes));
    }

    [[nodiscard]] bool cut_short() const { return cut_short_; }
    [[nodiscard]] Bytes take_output() { return std::move(output_); }

private:
    void copy(std::span<std::byte> bytes) {
        if (!reading_) {
            output_.append_range(bytes);
        } else if (bytes.size() > input_.size()) {
            cut_short_ = true;
        } else {
            std::ranges::copy(input_.first(bytes.size()), bytes.begin());
            input_ = input_.subspan(bytes.size());
        }
    }

    std::span<const std::byte> input_;
    Bytes output_;
    bool reading_ = false;
    bool cut_short_ = false;
};

}  // namespace

Bytes pack(WorkerReply& reply) {
    Archive archive;
    archive.transfer(reply);
    return archive.take_output();
}

std::optional<WorkerReply> unpack(std::span<const std::byte> bytes) {
    WorkerReply reply;
    Archive archive(bytes);
    archive.transfer(reply);
    if (archive.cut_short()) return std::nullopt;
    return reply;
}

}  // namespace galley::interchange::classic
