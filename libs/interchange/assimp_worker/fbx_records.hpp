// Both forms of FBX are trees of records, each a name and a list of values. Galley reads them for what Assimp leaves
// out or gets wrong: the shapes of animation curves, their layers, and the weights of blend shapes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace galley::interchange::classic {

/// It refers to the file's bytes. Whatever is missing, or of another type, reads as empty or as the fallback.
struct FbxRecord {
    struct Value {
        /// The letter that a binary file gives its type, or one of these for an ASCII file.
        char type = word;
        std::string_view bytes{};

        static constexpr char word = 'w';
        static constexpr char list = ',';
    };

    std::string_view name{};
    /// Only the first few.
    std::vector<Value> values{};
    std::vector<FbxRecord> children{};

    /// The first child of this name.
    [[nodiscard]] const FbxRecord& operator[](std::string_view child) const;
    /// The entry of this name in the child Properties70. Its own values start at `first_property_value`.
    [[nodiscard]] const FbxRecord& property(std::string_view property_name) const;
    explicit operator bool() const { return !name.empty(); }

    [[nodiscard]] std::string_view text(std::size_t index = 0) const;
    [[nodiscard]] std::int64_t integer(std::size_t index = 0) const;
    /// Finite.
    [[nodiscard]] double number(std::size_t index = 0, double fallback = 0) const;

    /// Its first value, an array.
    [[nodiscard]] std::vector<double> numbers() const;
    /// The bits of each 32-bit element. Since version 7200, an ASCII file writes those in place of the floats.
    [[nodiscard]] std::vector<std::uint32_t> bits(std::int64_t version) const;

    static constexpr std::size_t first_property_value = 4;
};

/// The top-level records are the children of the result. A damaged file gives what comes before the damage.
[[nodiscard]] FbxRecord parse_fbx(std::string_view file);

}  // namespace galley::interchange::classic
