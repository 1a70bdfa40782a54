// Primitives are encoded on all threads, and added in order. One that is large and plain has a size that its counts
// give, so it is encoded only while the file is written, a window at a time.
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <map>

#include "glb/attributes.hpp"
#include "glb/writer.hpp"

namespace galley::interchange::glb {
namespace {

/// A primitive with no more takes less memory than the jobs that would write it later.
constexpr std::uint32_t most_held_indices = 256;
/// Of a window, whose streams fit in a processor's cache.
constexpr std::uint32_t window_vertices = 1 << 14;
constexpr std::uint32_t window_indices = 1 << 17;

/// One primitive, with what it must know of the others in its mesh.
struct Part {
    std::uint32_t mesh = 0;
    std::uint32_t index = 0;
    Aabb mesh_bounds{};
    /// At least those that it has. The others are zeros.
    std::size_t uv_sets = 0;
    /// Where its bake chart goes, if it gets one.
    std::optional<BakeAtlas> atlas{};
    std::uint32_t first_tile = 0;
};

struct EncodedPart {
    const Part* part = nullptr;
    std::vector<Attribute> attributes{};
    Accessor indices{};
    /// Whether the accessors only say what the bytes will be.
    bool is_deferred = false;
};

/// Those that it has, or that its materials read.
std::size_t uv_sets_of(const SourcePrimitive& part, const SourceModel& model) {
    std::size_t count = part.geometry.uv_sets.size();
    const auto consider = [&](std::uint32_t material) {
        if (material == no_index) return;
        for (const auto& map : model.materials[material].maps) {
            count = std::max<std::size_t>(count, map ? map->sampling.uv_set + 1 : 0);
        }
    };
    consider(part.material);
    std::ranges::for_each(part.variant_materials, consider);
    return count;
}

Json mesh_labels(const SourceMesh& mesh) {
    Json object = object_named(mesh.name, mesh.extras);
    const auto& names = mesh.morph_target_names;
    if (std::ranges::any_of(names, [](const std::string& name) { return !name.empty(); }) &&
        object.value("extras", Json::object()).is_object()) {
        object["extras"]["targetNames"] = names;
    }
    return object;
}

/// Adds to the members of a JSON object.
void add_member(std::string& members, std::string_view name, std::string_view value) {
    members.append(members.empty() ? "\"" : ",\"").append(name).append("\":").append(value);
}

class MeshWriter {
public:
    explicit MeshWriter(Writer& writer) : writer_(writer), document_(writer.document) {}

    void write() {
        std::vector<Part> parts;
        for (std::uint32_t mesh = 0; mesh < writer_.model.meshes.size(); ++mesh) parts.append_range(parts_of(mesh));
        if (writer_.ledger.failed()) return;
        std::size_t next = 0;
        const auto take = [&](tbb::flow_control& flow) {
            if (next == parts.size()) flow.stop();
            return next++;
        };
        using tbb::filter_mode;
        tbb::parallel_pipeline(
            2 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
            tbb::make_filter<void, std::size_t>(filter_mode::serial_in_order, take) &
                tbb::make_filter<std::size_t, EncodedPart>(filter_mode::parallel,
                                                           [&](std::size_t part) { return encode(parts[part]); }) &
                tbb::make_filter<EncodedPart, void>(filter_mode::serial_in_order,
                                                    [&](const EncodedPart& encoded) { add(encoded); }));
    }

private:
    [[nodiscard]] const SourcePrimitive& source_of(const Part& part) const {
        return writer_.model.meshes[part.mesh].primitives[part.index];
    }

    static const DeferredPrimitive& bulk_of(const Part& part, const Writer& writer) {
        return writer.bulk.meshes[part.mesh][part.index];
    }

    std::vector<Part> parts_of(std::uint32_t mesh) {
        Aabb bounds;
        for (const DeferredPrimitive& primitive : writer_.bulk.meshes[mesh]) bounds.include(primitive.bounds);
        std::vector<Part> parts;
        for (const SourcePrimitive& source : writer_.model.meshes[mesh].primitives) {
            parts.push_back({.mesh = mesh,
                             .index = static_cast<std::uint32_t>(parts.size()),
                             .mesh_bounds = bounds,
                             .uv_sets = uv_sets_of(source, writer_.model)});
        }
        if (writer_.options.bake_charts) share_atlas(writer_.model.meshes[mesh], parts);
        return parts;
    }

    void share_atlas(const SourceMesh& mesh, std::span<Part> parts) {
        // A light baker wants its UVs in the same set throughout a mesh, and never in the first.
        std::size_t chart_set = 1;
        std::uint64_t triangles = 0;
        const auto is_charted = [&](const Part& part) {
            return source_of(part).geometry.topology == Topology::triangles;
        };
        for (Part& part : parts) {
            chart_set = std::max(chart_set, part.uv_sets);
            part.first_tile = static_cast<std::uint32_t>(triangles);
            if (is_charted(part)) triangles += bulk_of(part, writer_).index_count / 3;
        }
        const std::optional<BakeAtlas> atlas = BakeAtlas::for_triangles(triangles);
        if (!atlas) {
            writer_.ledger.fail(codes::model_too_large, named("mesh", mesh.name),
                                "it has {} triangles, and a bake chart holds {}; split it", triangles,
                                BakeAtlas::most_triangles);
        }
        for (Part& part : parts) {
            if (!is_charted(part)) continue;
            part.atlas = atlas;
            part.uv_sets = chart_set;
        }
    }

    static EncodedPart encode(const Part& part, const PrimitiveWindow& window, Writer& writer) {
        const DeferredPrimitive& whole = bulk_of(part, writer);
        Primitive primitive = whole.read(window);
        while (primitive.uv_sets.size() < part.uv_sets) primitive.uv_sets.emplace_back(window.vertex_count);
        if (part.atlas) add_bake_chart(primitive, *part.atlas, part.first_tile);
        const GlbProfile profile = writer.options.profile;
        const std::size_t vertex_count = part.atlas ? whole.index_count : whole.vertex_count;
        Accessor indices = encode_indices(std::move(primitive.indices), vertex_count, primitive.topology, profile);
        if (window.vertex_count == 0) return {.part = &part, .indices = std::move(indices)};
        auto [attributes, clamped] = encode_attributes(std::move(primitive), part.mesh_bounds, profile);
        if (clamped) writer.has_clamped_colors[part.mesh] = true;
        return {.part = &part, .attributes = std::move(attributes), .indices = std::move(indices)};
    }

    [[nodiscard]] EncodedPart encode(const Part& part) const {
        const DeferredPrimitive& whole = bulk_of(part, writer_);
        if (document_.web() || part.atlas || !writer_.model.meshes[part.mesh].morph_target_names.empty() ||
            whole.index_count <= most_held_indices) {
            return encode(part, {.vertex_count = whole.vertex_count, .index_count = whole.index_count}, writer_);
        }
        EncodedPart encoded = encode(part, {.vertex_count = 1}, writer_);
        encoded.is_deferred = true;
        for (Attribute& attribute : encoded.attributes) attribute.accessor.count = whole.vertex_count;
        encoded.attributes.front().accessor.range = whole.bounds;
        encoded.indices.count = whole.index_count;
        return encoded;
    }

    /// `offsets` are those of the attributes, and then that of the indices.
    void add_jobs(const Part& part, const std::vector<std::uint64_t>& offsets) {
        const auto add_job = [&](const PrimitiveWindow& window) {
            document_.add_job([&writer = writer_, part, window, offsets](const Sink& sink) -> Result<> {
                const EncodedPart encoded = encode(part, window, writer);
                for (std::size_t i = 0; i < encoded.attributes.size(); ++i) {
                    const Accessor& accessor = encoded.attributes[i].accessor;
                    GALLEY_TRY(sink(offsets[i] + window.first_vertex * accessor.stride, accessor.bytes));
                }
                return sink(offsets.back() + window.first_index * encoded.indices.stride, encoded.indices.bytes);
            });
        };
        const DeferredPrimitive& whole = bulk_of(part, writer_);
        for (PrimitiveWindow window;
             window.first_vertex < whole.vertex_count || window.first_index < whole.index_count;) {
            window.vertex_count = std::min(window_vertices, whole.vertex_count - window.first_vertex);
            window.index_count = std::min(window_indices, whole.index_count - window.first_index);
            add_job(window);
            window.first_vertex += window.vertex_count;
            window.first_index += window.index_count;
        }
    }

    /// Returns the members of the primitive that refer to them.
    std::string add_accessors(const EncodedPart& encoded) {
        std::vector<std::uint64_t> offsets;
        const auto add_accessor = [&](const Accessor& accessor) {
            if (!encoded.is_deferred) return std::to_string(document_.add(accessor));
            offsets.push_back(document_.reserve(accessor.count * accessor.stride));
            return std::to_string(document_.add_at(offsets.back(), accessor));
        };
        std::string own;
        std::vector<std::string> targets;
        for (const auto& [name, target, accessor] : encoded.attributes) {
            if (target != no_index && target >= targets.size()) targets.resize(target + 1);
            add_member(target == no_index ? own : targets[target], name, add_accessor(accessor));
        }
        std::string members;
        add_member(members, "attributes", '{' + own + '}');
        add_member(members, "indices", add_accessor(encoded.indices));
        if (encoded.is_deferred) add_jobs(*encoded.part, offsets);
        if (targets.empty()) return members;
        std::string list;
        for (const std::string& target : targets) list += (list.empty() ? "[{" : ",{") + target + '}';
        add_member(members, "targets", list + ']');
        return members;
    }

    void add_materials(const SourcePrimitive& source, std::string& members) {
        if (source.material != no_index) add_member(members, "material", std::to_string(source.material));
        std::map<std::uint32_t, std::vector<std::size_t>> variants_of;
        for (std::size_t variant = 0; variant < source.variant_materials.size(); ++variant) {
            const std::uint32_t material = source.variant_materials[variant];
            if (material != no_index) variants_of[material].push_back(variant);
        }
        if (variants_of.empty()) return;
        Json object;
        Json& mappings = document_.extension(object, "KHR_materials_variants")["mappings"];
        for (const auto& [material, variants] : variants_of) {
            mappings.push_back({{"material", material}, {"variants", variants}});
        }
        add_member(members, "extensions", to_text(object["extensions"]));
    }

    void add(const EncodedPart& encoded) {
        const SourcePrimitive& source = source_of(*encoded.part);
        std::string members = add_accessors(encoded);
        if (const Topology topology = source.geometry.topology; topology != Topology::triangles) {
            add_member(members, "mode", topology == Topology::lines ? "1" : "0");
        }
        add_materials(source, members);
        primitives_ += (primitives_.empty() ? "[{" : ",{") + members + '}';

        const SourceMesh& mesh = writer_.model.meshes[encoded.part->mesh];
        if (&source != &mesh.primitives.back()) return;
        const std::string labels = to_text(mesh_labels(mesh));
        members = labels.substr(1, labels.size() - 2);
        add_member(members, "primitives", std::exchange(primitives_, {}) + ']');
        document_.add_text("meshes", '{' + members + '}');
    }

    Writer& writer_;
    Document& document_;
    /// The list so far of the mesh that is being added.
    std::string primitives_;
};

}  // namespace

void write_meshes(Writer& writer) {
    MeshWriter(writer).write();
}

}  // namespace galley::interchange::glb
