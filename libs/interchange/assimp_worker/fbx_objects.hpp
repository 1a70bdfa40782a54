// The objects of an FBX file, and the connections between them.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "fbx_records.hpp"
#include "galley/core/bytes.hpp"
#include "galley/core/math.hpp"

namespace galley::interchange::classic {

struct FbxObject {
    struct Link {
        const FbxObject* object = nullptr;
        /// The property of the receiving object that it feeds, if any.
        std::string_view property{};
    };

    /// Its name is the object's type: Model, Deformer, AnimationCurve and so on.
    const FbxRecord* record = nullptr;
    /// The properties of its type, for those that it does not set.
    const FbxRecord* defaults = nullptr;
    std::string_view name{};
    /// Narrows the type: a Deformer may be a Skin or a BlendShape.
    std::string_view kind{};
    /// What is connected to it, and what it is connected to. Each is in the file's order.
    std::vector<Link> inputs{};
    std::vector<Link> outputs{};

    /// One value of a property.
    [[nodiscard]] double number(std::string_view property, double fallback = 0, std::size_t component = 0) const;
    [[nodiscard]] glm::dvec3 vector(std::string_view property, double fallback = 0) const {
        return {number(property, fallback, 0), number(property, fallback, 1), number(property, fallback, 2)};
    }

    /// Of this type or kind, each once.
    [[nodiscard]] std::vector<const FbxObject*> inputs_of(std::string_view type_or_kind) const;
};

/// It refers to the file's bytes. A damaged file gives what comes before the damage.
class FbxFile {
public:
    explicit FbxFile(std::string_view bytes);
    FbxFile(const FbxFile&) = delete;
    FbxFile& operator=(const FbxFile&) = delete;

    [[nodiscard]] std::int64_t version() const { return records_["FBXHeaderExtension"]["FBXVersion"].integer(); }
    /// The unit of all times.
    [[nodiscard]] double ticks_per_s() const;

    /// What the top nodes are connected to.
    [[nodiscard]] const FbxObject& root() const { return objects_.at(0); }
    /// The takes, in the file's order.
    [[nodiscard]] const std::vector<const FbxObject*>& stacks() const { return stacks_; }

    /// The file with its takes under a type that no reader knows. Assimp cannot be told to skip them, and would spend
    /// time on them, or crash on a curve with no keys.
    [[nodiscard]] Bytes without_takes() const;

private:
    std::string_view bytes_;
    FbxRecord records_;
    std::map<std::int64_t, FbxObject> objects_;
    std::vector<const FbxObject*> stacks_;
};

}  // namespace galley::interchange::classic
