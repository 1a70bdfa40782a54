#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <ranges>

#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <nlohmann/json.hpp>

#include "converter.hpp"
#include "finish_model.hpp"

namespace galley::interchange::classic {
namespace {

template <class T>
T setting(const aiScene& scene, const std::string& key, T fallback) {
    T value{};
    return scene.mMetaData && scene.mMetaData->Get(key, value) ? value : fallback;
}

/// OBJ states neither axes nor units.
Space read_space(const aiScene& scene, ImportContext& context) {
    const std::string place = "GlobalSettings";
    Space space{.axes = glm::mat3(0.0f), .metres_per_unit = setting(scene, "UnitScaleFactor", 1.0f) / 100};
    const std::array<std::string, 3> names = {"CoordAxis", "UpAxis", "FrontAxis"};
    for (int ours = 0; ours < 3; ++ours) {
        const int theirs = setting(scene, names[ours], ours);
        if (theirs < 0 || theirs > 2 || space.axes[theirs] != glm::vec3(0.0f)) {
            context.malformed(place, "its axes are not X, Y and Z in some order");
            return {};
        }
        space.axes[theirs][ours] = setting(scene, names[ours] + "Sign", 1) < 0 ? -1.0f : 1.0f;
    }
    if (!std::isnormal(space.metres_per_unit) || space.metres_per_unit < 0) {
        context.malformed(place, "its unit has no length");
    }
    if (space.metres_per_unit != 1) {
        context.note(codes::model_converted, place, "units of {} m became metres", space.metres_per_unit);
    }
    if (space.axes != glm::mat3(1.0f)) {
        context.note(codes::model_converted, place, "its axes became right-handed with +Y up");
    }
    return space;
}

nlohmann::json to_json(const aiMetadataEntry& entry) {
    if (entry.mType == AI_BOOL) return *static_cast<const bool*>(entry.mData);
    if (entry.mType == AI_INT32) return *static_cast<const std::int32_t*>(entry.mData);
    if (entry.mType == AI_FLOAT) return *static_cast<const float*>(entry.mData);
    if (entry.mType == AI_AISTRING) return utf8_name(view(*static_cast<const aiString*>(entry.mData)));
    if (entry.mType != AI_AIVECTOR3D) return {};
    const auto& vector = *static_cast<const aiVector3D*>(entry.mData);
    return {vector.x, vector.y, vector.z};
}

/// An artist's own properties. Assimp lists them among those that FBX and the modelling tools give every node.
std::string extras_of(const aiNode& node) {
    constexpr auto standard = std::to_array<std::string_view>({
        "DefaultAttributeIndex",
        "Geometric",
        "InheritType",
        "IsNull",
        "MaxHandle",
        "PreferedAngle",
        "QuaternionInterpolate",
        "RotationActive",
        "RotationLimit",
        "RotationMax",
        "RotationMin",
        "RotationOrder",
        "RotationStiffness",
        "ScalingMax",
        "ScalingMin",
        "TranslationActive",
        "TranslationMax",
        "TranslationMin",
        "currentUVSet",
        "filmboxTypeID",
        "lockInfluenceWeights",
        "liw",
        "mr displacement",
        "AspectH",
        "AspectW",
        "BackgroundMode",
        "ForegroundTransparent",
        "ResolutionMode",
        "ViewFrustum",
    });
    nlohmann::json extras;
    for (unsigned i = 0; node.mMetaData && i < node.mMetaData->mNumProperties; ++i) {
        const std::string_view key = view(node.mMetaData->mKeys[i]);
        if (std::ranges::any_of(standard, [&](std::string_view start) { return key.starts_with(start); })) continue;
        nlohmann::json value = to_json(node.mMetaData->mValues[i]);
        if (!value.is_null() && !(value.is_string() && value.get_ref<const std::string&>().empty())) {
            extras[utf8_name(key)] = std::move(value);
        }
    }
    return extras.is_null() ? std::string() : extras.dump();
}

std::uint32_t add_node(const aiNode& source, std::uint32_t parent, Converter& converter) {
    Node node{.name = utf8_name(view(source.mName)), .parent = parent, .extras = extras_of(source)};
    const std::string place = named("node", node.name);
    const glm::mat4 matrix = converter.space.matrix(source.mTransformation);
    converter.require_finite(std::span(glm::value_ptr(matrix), 16), place);
    node.transform = decompose(matrix, place, converter.context);
    converter.nodes_by_name.emplace(view(source.mName), converter.model.nodes.size());
    converter.model.nodes.push_back(std::move(node));
    converter.sources.push_back(&source);
    return static_cast<std::uint32_t>(converter.model.nodes.size() - 1);
}

/// In a chain of pivots, the node itself comes after all its parts.
constexpr int place_of_model = 6;

/// Where a part comes in a chain of pivots. The translation, rotation and scale are at 0, 2 and 4. Nothing for the
/// nodes below the chain, which undo its geometric transform.
std::optional<int> place_in_chain(std::string_view name) {
    const std::string_view part = name.substr(name.rfind(pivot_mark) + pivot_mark.size());
    if (part.starts_with("Geometric")) return part.ends_with("Inverse") ? std::nullopt : std::optional(5);
    if (part == "Translation") return 0;
    if (part == "RotationOffset" || part == "RotationPivot" || part == "PreRotation") return 1;
    if (part == "Rotation") return 2;
    if (part == "Scaling") return 4;
    return part == "ScalingPivotInverse" ? 5 : 3;
}

/// Adds Assimp's nodes to the model, parents first, and finds the Model that each stands for.
class TreeWalker {
public:
    explicit TreeWalker(Converter& converter) : converter_(converter) {}

    void walk(const aiNode& root) {
        Visit top{.source = &root, .model = converter_.fbx != nullptr ? &converter_.fbx->root() : nullptr};
        // Assimp's root is not in the file, though it holds the points of an OBJ file that has no faces.
        if (root.mNumMeshes > 0) top.parent = add_node(root, no_index, converter_);
        await_models(top.model);
        queue_children(top);
        while (!pending_.empty()) {
            Visit visit = pending_.back();
            pending_.pop_back();
            if (converter_.fbx != nullptr) {
                add_fbx_node(visit);
            } else {
                visit.parent = add_node(*visit.source, visit.parent, converter_);
            }
            queue_children(visit);
        }
    }

private:
    /// A node, with what is known from those above it.
    struct Visit {
        const aiNode* source = nullptr;
        std::uint32_t parent = no_index;
        const FbxObject* model = nullptr;
        /// Of the chain of pivots that it is in: the first place that is not yet filled, and the carriers so far.
        int next_place = 0;
        std::array<std::uint32_t, 3> carriers{};
    };

    void queue_children(Visit visit) {
        for (const aiNode* const child :
             std::span(visit.source->mChildren, visit.source->mNumChildren) | std::views::reverse) {
            visit.source = child;
            pending_.push_back(visit);
        }
    }

    void await_models(const FbxObject* parent) {
        if (parent == nullptr) return;
        for (const FbxObject* const model : parent->inputs_of("Model")) {
            awaited_.emplace(std::pair(parent, model->name), model);
        }
    }

    /// Assimp leaves out of a chain what does nothing at rest, though a clip may move it.
    void fill_chain(Visit& visit, std::string_view owner, int end) {
        constexpr std::array<std::string_view, 3> parts = {"Translation", "Rotation", "Scaling"};
        for (int part = (visit.next_place + 1) / 2; 2 * part < end; ++part) {
            std::vector<Node>& nodes = converter_.model.nodes;
            nodes.push_back(
                {.name = formatted("{}{}{}", utf8_name(owner), pivot_mark, parts[part]), .parent = visit.parent});
            converter_.sources.push_back(nullptr);
            visit.parent = visit.carriers[part] = static_cast<std::uint32_t>(nodes.size() - 1);
        }
    }

    void add_fbx_node(Visit& visit) {
        const std::string_view name = view(visit.source->mName);
        // A file that has been through Assimp before has Models with the names of its parts.
        const bool is_model = !name.contains(pivot_mark) || awaited_.contains({visit.model, name});
        const std::optional<int> place = is_model ? place_of_model : place_in_chain(name);
        const bool is_alone = is_model && visit.next_place == 0;
        if (place && !is_alone) fill_chain(visit, is_model ? name : name.substr(0, name.rfind(pivot_mark)), *place);
        const std::uint32_t index = visit.parent = add_node(*visit.source, visit.parent, converter_);
        if (is_alone) visit.carriers.fill(index);
        if (place && !is_model && *place % 2 == 0) visit.carriers[*place / 2] = index;
        visit.next_place = place && !is_model ? *place + 1 : 0;
        if (!is_model) return;

        // Of several with one name under one parent, Assimp takes the first first.
        const auto [first, end] = awaited_.equal_range({visit.model, name});
        const FbxObject* const parent =
            std::exchange(visit.model, first == end ? nullptr : awaited_.extract(first).mapped());
        if (visit.model == nullptr) return;
        await_models(visit.model);
        FbxNode& node =
            converter_.fbx_nodes[index] = {.model = visit.model, .index = index, .carriers = visit.carriers};
        constexpr double inherits_no_scale = 2;
        if (visit.model->number("InheritType") != inherits_no_scale) return;
        node.unscaled_by = parent;
        converter_.model.nodes[node.carrier_of(AnimatedProperty::scale)].transform.scale *=
            converter_.space.scale(converter_.undoing(parent->vector("Lcl Scaling", 1), node));
    }

    Converter& converter_;
    std::vector<Visit> pending_;
    /// Models by their parent and their name, until their nodes are met.
    std::multimap<std::pair<const FbxObject*, std::string_view>, const FbxObject*> awaited_;
};

}  // namespace

glm::mat4 Space::matrix(const aiMatrix4x4& from) const {
    const glm::mat4 theirs = glm::transpose(glm::make_mat4(&from.a1));
    glm::mat4 ours(axes * glm::mat3(theirs) * glm::transpose(axes));
    ours[3] = glm::vec4(position(aiVector3D(from.a4, from.b4, from.c4)), 1);
    return ours;
}

std::uint32_t Converter::node_named(std::string_view name, Place place) const {
    const auto [first, end] = nodes_by_name.equal_range(name);
    if (first == end) {
        context.warn(codes::model_dropped, place, "dropped what refers to \"{}\", which is not a node",
                     utf8_name(name));
        return no_index;
    }
    if (std::next(first) != end) {
        context.fail(codes::model_unsupported, place,
                     "several nodes are named \"{}\", and it could mean any; rename them", utf8_name(name));
    }
    return first->second;
}

glm::dvec3 Converter::undoing(const glm::dvec3& parent_scale, const FbxNode& child) const {
    if (!child.is_sheared &&
        glm::distance(parent_scale, glm::dvec3(parent_scale.x)) > 1e-3 * glm::length(parent_scale)) {
        context.warn(codes::model_approximated, named("node", model.nodes[child.index].name),
                     "it is meant to ignore its parent's uneven scale, and is sheared by that when it turns");
        child.is_sheared = true;
    }
    return 1.0 / glm::mix(parent_scale, glm::dvec3(1.0), glm::lessThan(glm::abs(parent_scale), glm::dvec3(1e-6)));
}

void Converter::require_finite(std::span<const float> values, Place place) const {
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
        context.malformed(place, "it holds a NaN or an infinity");
    }
}

void convert_nodes(Converter& converter) {
    if (converter.format == Format::fbx) converter.space = read_space(converter.scene, converter.context);
    converter.scene.mRootNode->mName.Clear();
    TreeWalker(converter).walk(*converter.scene.mRootNode);
    converter.context.check_count(std::string("the list of nodes"), converter.model.nodes.size());
}

}  // namespace galley::interchange::classic
