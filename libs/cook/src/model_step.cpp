#include "model_step.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <memory>

#include "cached_records.hpp"
#include "galley/animation/clip_rig.hpp"
#include "galley/core/codes.hpp"
#include "model_parts.hpp"
#include "shared_cache.hpp"
#include "texture_step.hpp"

namespace galley::cook {
namespace {

using interchange::SourceModel;

/// Parsing and decoding take about this many times the size of the files.
constexpr std::uint64_t import_growth = 4;
/// And compressing a clip, this many times the size of its keys.
constexpr std::uint64_t clip_growth = 5;

void on_all_threads(std::size_t count, const std::function<void(std::size_t)>& work) {
    tbb::parallel_for(std::size_t{0}, count, work);
}

/// Notes all that an import touches, and keeps its memory inside the budget as it reads more files.
class RecordedFiles final : public interchange::SourceFiles {
public:
    RecordedFiles(SourceTree& tree, SourceRecord& record, Scheduler::Reservation& reservation)
        : tree_(tree), record_(record), reservation_(reservation) {}

    Result<std::string> locate(std::string_view name) override {
        Result<std::string> located = tree_.locate(name);
        record_.lookups.push_back(lookup_of(name, located));
        return located;
    }

    Result<SharedBytes> read(std::string_view located) override {
        const std::string path(located);
        const Result<Fingerprint> file = tree_.fingerprint(path);
        // A file that could not be read has the hash zero, so the import is repeated once it can.
        record_.inputs.push_back({.path = path, .hash = file.value_or(Fingerprint{}).hash});
        GALLEY_TRY(file);
        bytes_read_ += file->size;
        refused_ = refused_ || !reservation_.try_grow(memory_needed());
        if (refused_) return fail(galley::codes::cancelled, "waiting for memory");
        Result<SharedBytes> bytes = tree_.read(path);
        if (!bytes) record_.inputs.back().hash = {};
        return bytes;
    }

    [[nodiscard]] bool refused() const { return refused_; }
    [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
    [[nodiscard]] std::uint64_t memory_needed() const { return bytes_read_ * import_growth; }

private:
    SourceTree& tree_;
    SourceRecord& record_;
    Scheduler::Reservation& reservation_;
    std::uint64_t bytes_read_ = 0;
    bool refused_ = false;
};

std::uint64_t decoded_bytes(const SourceModel& model) {
    std::uint64_t bytes = 0;
    const auto count = [&](const auto&... streams) { ((bytes += std::span(streams).size_bytes()), ...); };
    for (const interchange::SourceMesh& mesh : model.meshes) {
        for (const interchange::SourcePrimitive& primitive : mesh.primitives) {
            const Primitive& p = primitive.geometry;
            count(p.indices, p.positions, p.normals, p.tangents, p.colors, p.joints, p.weights);
            for (const auto& uvs : p.uv_sets) count(uvs);
            for (const MorphTarget& target : p.morph_targets) count(target.positions, target.normals, target.tangents);
        }
    }
    for (const KeyframeClip& clip : model.clips) {
        for (const KeyframeChannel& channel : clip.channels) count(channel.times_s, channel.values);
    }
    return bytes;
}

/// The ingredients that a part has today, if the model imports as it did.
Ingredients ingredients_of(const Kitchen& kitchen, const Source& source, const Part& part, const Hash& content) {
    const Settings& settings = kitchen.settings;
    const Versions& versions = kitchen.versions;
    switch (part.kind) {
        case AssetKind::texture:
            return map_ingredients(kitchen, source, part, content);
        case AssetKind::mesh:
            return {
                .content = content, .settings = digest(settings.resolve(source.name).mesh()), .version = versions.mesh};
        case AssetKind::clip:
            return {
                .content = content, .settings = digest(settings.resolve(source.name).clip()), .version = versions.clip};
        default:
            // The content of a material or of the model itself is its cooked bytes.
            return {.content = content};
    }
}

/// The first file that is not as the last import found it.
std::optional<std::string> changed_file(SourceTree& tree, const Source& source) {
    if (source.record.inputs.empty() || source.record.inputs.front().path != source.path) return source.path;
    for (const Lookup& lookup : source.record.lookups) {
        if (lookup_of(lookup.name, tree.locate(lookup.name)) != lookup) return lookup.name;
    }
    for (const Input& input : source.record.inputs) {
        if (tree.fingerprint(input.path).value_or(Fingerprint{}).hash != input.hash) return input.path;
    }
    return std::nullopt;
}

bool has_every_part(const Kitchen& kitchen, const Source& source) {
    return std::ranges::all_of(source.record.parts, [&](const Part& part) {
        return !part.image_file.empty() ||
               kitchen.is_current(part, ingredients_of(kitchen, source, part, part.ingredients.content));
    });
}

void plan_file_maps(Kitchen& kitchen, Source& source, Jobs& jobs) {
    for (Part& part : source.record.parts) {
        if (part.image_file.empty()) continue;
        Result<std::optional<Scheduler::Job>> job = plan_file_map(kitchen, source, part);
        if (!job) {
            source.error = job.error();
        } else if (std::optional<Scheduler::Job>& needed = *job) {
            jobs.push_back(*std::move(needed));
        }
    }
}

/// A model in memory, shared by the jobs that cook its parts.
struct Imported {
    SourceModel model;
    std::vector<animation::NodeReach> reach;
    std::shared_ptr<Scheduler::Reservation> memory;
};

/// Compares the parts of a model that has just been imported with what they were, and plans those that differ.
class PartPlanner {
public:
    PartPlanner(Kitchen& kitchen, Source& source, std::shared_ptr<const Imported> imported, std::string changed_file)
        : kitchen_(kitchen), source_(source), imported_(std::move(imported)), changed_file_(std::move(changed_file)) {}

    Result<Jobs> plan(SourceRecord record) && {
        const SourceModel& model = imported_->model;
        const ModelParts parts = divide(model, source_.id, record.diagnostics);
        GALLEY_TRY_ASSIGN(const Bytes description, format::write_model(parts.description));
        record.parts = list_parts(parts);
        source_.record = std::move(record);

        store(part(""), description, format::dependencies_of(parts.description));
        on_all_threads(parts.materials.size(), [&](std::size_t i) {
            const format::Material& material = parts.materials[i];
            store(part(parts.material_names[i]), format::write_material(material), format::dependencies_of(material));
        });
        for (std::size_t i = 0; i < model.meshes.size(); ++i) plan_mesh(part(parts.mesh_names[i]), model.meshes[i]);
        GALLEY_TRY(plan_clips(parts.clip_names));
        for (const TextureVariant& texture : parts.textures) {
            const interchange::SourceImage& image = model.images[texture.image];
            if (image.embedded()) plan_embedded(part(texture.name), image.bytes);
        }
        if (kitchen_.cache != nullptr) kitchen_.cache->share(source_.record);
        plan_file_maps(kitchen_, source_, jobs_);
        return std::move(jobs_);
    }

private:
    /// Each part starts as the last cook left its namesake.
    [[nodiscard]] std::vector<Part> list_parts(const ModelParts& parts) const {
        std::vector<Part> list;
        const auto add = [&](const std::string& name, AssetKind kind) -> Part& {
            const Part* const before = find_sorted(source_.record.parts, name, &Part::name);
            return list.emplace_back(before && before->kind == kind ? *before : Part{.name = name, .kind = kind});
        };
        add("", AssetKind::model);
        for (const std::string& name : parts.mesh_names) add(name, AssetKind::mesh);
        for (const std::string& name : parts.material_names) add(name, AssetKind::material);
        for (const std::string& name : parts.clip_names) add(name, AssetKind::clip);
        for (const TextureVariant& texture : parts.textures) {
            Part& added = add(texture.name, AssetKind::texture);
            added.image_file = imported_->model.images[texture.image].file;
            added.use = texture.use;
            added.extent = {};
        }
        std::ranges::sort(list, {}, &Part::name);
        return list;
    }

    [[nodiscard]] Part& part(std::string_view name) const {
        return *find_sorted(source_.record.parts, name, &Part::name);
    }

    /// True if the caller must make the part.
    bool claim(Part& part, const Hash& content) {
        const Ingredients now = ingredients_of(kitchen_, source_, part, content);
        return kitchen_.renew(part, now, changed_file_) && kitchen_.claim(part, key_of(part.kind, now));
    }

    void store(Part& part, const Bytes& bytes, std::vector<AssetId> uses) {
        part.uses = std::move(uses);
        if (!claim(part, hash_bytes(bytes))) return;
        kitchen_.make(part.kind, part.key, [&](Diagnostics& /*none*/) { return Cooked{.bytes = SharedBytes(bytes)}; });
    }

    /// `step` gives a Result<Bytes>, and may use the model: the job keeps it alive.
    void add_job(Part& part, std::uint64_t memory_bytes, auto step) {
        const auto work = [&kitchen = kitchen_, &part, step = std::move(step),
                           model = imported_](const auto& /*memory*/) {
            kitchen.make(part.kind, part.key, [&](Diagnostics& diagnostics) {
                return step(diagnostics).transform([](Bytes bytes) {
                    return Cooked{.bytes = SharedBytes(std::move(bytes))};
                });
            });
        };
        jobs_.push_back({.memory_bytes = memory_bytes, .work = work, .part = &part});
    }

    void plan_mesh(Part& part, const interchange::SourceMesh& mesh) {
        const std::vector<geometry::MeshPart> primitives = mesh_parts(imported_->model, mesh);
        std::uint64_t corners = 0;
        for (const geometry::MeshPart& one : primitives) {
            corners += one.primitive->indices.empty() ? one.primitive->positions.size() : one.primitive->indices.size();
        }
        part.extent = Extent::of(corners / 3);
        Hasher content;
        geometry::hash_into(content, primitives);
        if (!claim(part, content.finish())) return;
        const geometry::MeshSettings settings = kitchen_.settings.resolve(source_.name).mesh();
        add_job(part, geometry::estimate_peak_bytes(primitives, settings),
                [=](Diagnostics& diagnostics) { return geometry::cook_mesh(primitives, settings, diagnostics); });
    }

    Result<> plan_clips(std::span<const std::string> names) {
        if (names.empty()) return {};
        const Imported& imported = *imported_;
        GALLEY_TRY_ASSIGN(animation::ClipRig made, animation::ClipRig::create(imported.model.nodes, imported.reach));
        const auto model = std::make_shared<const animation::ClipRig>(std::move(made));
        const animation::ClipSettings settings = kitchen_.settings.resolve(source_.name).clip();
        Hasher rig;
        animation::hash_into(rig, imported.model.nodes, imported.reach);
        for (std::size_t i = 0; i < names.size(); ++i) {
            const KeyframeClip& clip = imported.model.clips[i];
            Hasher content;
            animation::hash_into(content.add(rig.finish()), clip);
            std::uint64_t values = 0;
            for (const KeyframeChannel& channel : clip.channels) values += channel.values.size();
            part(names[i]).extent = Extent::of(values);
            if (!claim(part(names[i]), content.finish())) continue;
            add_job(part(names[i]), clip_growth * values * sizeof(float),
                    [&clip, model, settings](Diagnostics& diagnostics) {
                        return animation::cook_clip(clip, *model, settings, diagnostics, on_all_threads);
                    });
        }
        return {};
    }

    void plan_embedded(Part& part, const SharedBytes& image) {
        part.extent = image_extent(kitchen_, image);
        // The job holds the whole model, not just the image, so that the model's memory stays counted until it ends.
        const SharedBytes held(imported_, image);
        if (auto job = plan_embedded_map(kitchen_, source_, part, held, changed_file_)) {
            jobs_.push_back(*std::move(job));
        }
    }

    Kitchen& kitchen_;
    Source& source_;
    std::shared_ptr<const Imported> imported_;
    std::string changed_file_;
    Jobs jobs_;
};

std::vector<animation::NodeReach> reach_of(const SourceModel& model) {
    if (model.clips.empty()) return {};
    std::vector<std::vector<const Primitive*>> meshes;
    for (const interchange::SourceMesh& mesh : model.meshes) {
        meshes.emplace_back();
        for (const auto& primitive : mesh.primitives) meshes.back().push_back(&primitive.geometry);
    }
    return animation::measure_reach(model.nodes, model.skins, meshes);
}

struct ImportJob {
    Kitchen* kitchen = nullptr;
    Source* source = nullptr;
    std::string changed_file{};
    std::function<void()> on_planned{};

    [[nodiscard]] Jobs alone() const {
        return {{.memory_bytes = source->fingerprint.size * import_growth, .work = *this}};
    }

    void operator()(const std::shared_ptr<Scheduler::Reservation>& memory) const {
        if (kitchen->stopped()) return;
        SourceRecord record{.name = source->name, .id = source->id, .version = kitchen->versions.model};
        RecordedFiles files(kitchen->tree, record, *memory);
        Result<Jobs> jobs = catching_out_of_memory([&] { return import(record, files, memory); });
        if (files.refused()) {
            kitchen->submit({{.memory_bytes = files.memory_needed(), .work = *this}});
            return;
        }
        if (jobs) {
            kitchen->submit(*std::move(jobs));
        } else {
            source->error = jobs.error();
            // Its parts may be half planned. With no inputs on record, it is imported again whatever they are then.
            source->record.inputs.clear();
        }
        on_planned();
    }

    /// `files` fill in `record`.
    [[nodiscard]] Result<Jobs> import(SourceRecord& record, RecordedFiles& files,
                                      const std::shared_ptr<Scheduler::Reservation>& memory) const {
        Result<SourceModel> model =
            interchange::import_model(source->path, files, kitchen->settings.limits.models, record.diagnostics);
        if (files.refused()) return Jobs();
        if (!model) {
            // A watcher tries again when one of these changes.
            source->record.lookups = std::move(record.lookups);
            return std::unexpected(model.error());
        }

        kitchen->note_change();
        kitchen->note_import();
        memory->resize(files.bytes_read() + decoded_bytes(*model));
        std::vector<animation::NodeReach> reach = reach_of(*model);
        auto imported = std::make_shared<const Imported>(*std::move(model), std::move(reach), memory);
        return PartPlanner(*kitchen, *source, std::move(imported), changed_file).plan(std::move(record));
    }
};

/// Takes a model's parts from the cache, by an outline that is true of its files. If any is not there, it is imported.
class Restoration {
public:
    Restoration(ImportJob import, SourceRecord outline) : import_(std::move(import)), outline_(std::move(outline)) {}

    static void start(const ImportJob& import, SourceRecord outline) {
        const auto self = std::make_shared<Restoration>(import, std::move(outline));
        import.kitchen->restore(self->missing(), Scheduler::Turn::last, [self] {
            if (!self->missing().empty()) return self->import_.alone();
            // Right here: a job would wake the workers, whose search for more takes cores from the cache's threads.
            self->adopt();
            return Jobs();
        });
    }

private:
    [[nodiscard]] Ingredients ingredients(const Part& part) const {
        return ingredients_of(*import_.kitchen, *import_.source, part, part.ingredients.content);
    }

    [[nodiscard]] bool is_for_this_import(const Hash& key) const {
        const Assignment* const assignment = import_.kitchen->assignment;
        if (assignment == nullptr) return true;
        const auto work = assignment->work.find(key);
        return work != assignment->work.end() && work->second == import_.source;
    }

    [[nodiscard]] std::vector<Wanted> missing() const {
        std::vector<Wanted> wanted;
        for (const Part& part : outline_.parts) {
            if (!part.image_file.empty()) continue;
            const Hash key = key_of(part.kind, ingredients(part));
            if (is_for_this_import(key) && import_.kitchen->products.find(key) == nullptr) {
                wanted.push_back({.kind = part.kind, .key = key});
            }
        }
        return wanted;
    }

    /// Leaves the source's record as an import would have.
    void adopt() {
        Kitchen& kitchen = *import_.kitchen;
        Source& source = *import_.source;
        for (Part& part : outline_.parts) {
            const Ingredients now = ingredients(part);
            const Part* const before = find_sorted(source.record.parts, part.name, &Part::name);
            part.ingredients = {};
            if (before != nullptr) {
                std::tie(part.ingredients, part.key, part.history) =
                    std::tie(before->ingredients, before->key, before->history);
            }
            if (!part.image_file.empty() || !kitchen.renew(part, now, import_.changed_file)) continue;
            part.key = key_of(part.kind, now);
            part.history.reused = true;
        }
        source.record = std::move(outline_);
        kitchen.note_change();
        Jobs jobs;
        plan_file_maps(kitchen, source, jobs);
        kitchen.submit(std::move(jobs));
        import_.on_planned();
    }

    ImportJob import_;
    SourceRecord outline_;
};

void ask_for_outline(const ImportJob& import) {
    Kitchen& kitchen = *import.kitchen;
    kitchen.scheduler.expect();
    kitchen.cache->restore(*import.source, kitchen.versions.model, [import](std::optional<SourceRecord> outline) {
        Jobs jobs = outline ? Jobs() : import.alone();
        if (outline) Restoration::start(import, *std::move(outline));
        import.kitchen->scheduler.deliver(std::move(jobs), Scheduler::Turn::last);
    });
}

}  // namespace

Jobs plan_model(Kitchen& kitchen, Source& model, std::function<void()> on_planned) {
    const std::optional<std::string> changed = changed_file(kitchen.tree, model);
    const bool outlined = !changed && model.record.id == model.id && model.record.version == kitchen.versions.model;
    Jobs jobs;
    if (outlined && has_every_part(kitchen, model)) {
        plan_file_maps(kitchen, model, jobs);
        on_planned();
        return jobs;
    }
    const ImportJob import{.kitchen = &kitchen,
                           .source = &model,
                           .changed_file = changed.value_or(model.path),
                           .on_planned = std::move(on_planned)};
    if (kitchen.cache == nullptr) return import.alone();
    if (outlined) {
        Restoration::start(import, outline_of(model.record));
    } else {
        ask_for_outline(import);
    }
    return jobs;
}

}  // namespace galley::cook
