#include "galley/report/report.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <set>

#include "contents.hpp"
#include "thumbnails.hpp"

namespace galley::report {
namespace {

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
    return formatted("{} {}", count, count == 1 ? one : many);
}

std::string summary_of(std::monostate /*bytes*/) {
    return {};
}

std::string summary_of(const cook::ModelFacts& model) {
    std::string nodes = counted(model.nodes, "node", "nodes");
    if (model.bounds.empty()) return nodes;
    const glm::vec3 size = model.bounds.max - model.bounds.min;
    return formatted("{}, {:.3g} × {:.3g} × {:.3g}\u00a0m", nodes, size.x, size.y, size.z);
}

std::string summary_of(const cook::MeshFacts& mesh) {
    return formatted("{}, {}, {}", counted(mesh.levels.front().triangles, "triangle", "triangles"),
                     counted(mesh.vertices, "vertex", "vertices"), counted(mesh.levels.size(), "level", "levels"));
}

std::string summary_of(const format::Material& material) {
    const auto maps = std::ranges::count_if(material.maps, [](const auto& map) { return map.has_value(); });
    return counted(maps, "map", "maps");
}

std::string summary_of(const ktx::Layout& texture) {
    return formatted("{} × {} {}", texture.width, texture.height, to_string(texture.format));
}

std::string summary_of(const format::ClipInfo& clip) {
    return formatted("{:.2f} s, error {:.2g} mm", clip.duration_s, clip.error_m * 1000);
}

std::string summary_of(const cook::SceneFacts& scene) {
    return formatted("{}, {}", counted(scene.entities, "entity", "entities"),
                     counted(scene.instances, "instance", "instances"));
}

/// `said` gets the asset's notes, or why it cannot be read. Its warnings are among the last cook's.
Row row_of(const cook::Catalog& catalog, const format::ManifestEntry& entry, Diagnostics& said) {
    Row row{.entry = entry, .total_bytes = catalog.bytes_with_all_it_uses(entry)};
    const Result<cook::InspectedAsset> asset = catalog.inspect_alone(entry, said);
    std::erase_if(said, [](const Diagnostic& diagnostic) { return diagnostic.severity != Severity::note; });
    if (!asset) {
        said.push_back(as_diagnostic(asset.error(), entry.name));
        return row;
    }
    row.is_readable = true;
    row.summary = std::visit([](const auto& facts) { return summary_of(facts); }, asset->facts);
    row.psnr_db = asset->psnr_db;
    if (asset->usage) row.usage = asset->usage->value;
    if (const auto* const layout = std::get_if<ktx::Layout>(&asset->facts)) row.format = to_string(layout->format);
    return row;
}

void add_rows(const cook::Catalog& catalog, Contents& contents) {
    std::vector<format::ManifestEntry> entries = catalog.manifest().entries();
    std::ranges::sort(entries, {}, &format::ManifestEntry::name);
    std::vector<Diagnostics> said(entries.size());
    contents.rows.resize(entries.size());
    tbb::parallel_for(std::size_t{0}, entries.size(),
                      [&](std::size_t i) { contents.rows[i] = row_of(catalog, entries[i], said[i]); });
    for (const Diagnostics& some : said) contents.diagnostics.append_range(some);
    std::set<Hash> files;
    for (Row& row : contents.rows) row.is_repeat = !files.insert(row.entry.hash).second;
}

void add_budgets(const cook::Catalog& catalog, Contents& contents) {
    Result<cook::BudgetReport> budgets = cook::check_budgets(catalog);
    if (budgets) {
        contents.budgets = *std::move(budgets);
        return;
    }
    contents.diagnostics.push_back(
        as_diagnostic(budgets.error().within("the budgets were not checked"), cook::settings_file_name));
}

std::size_t count(const Diagnostics& diagnostics, Severity severity) {
    return std::ranges::count(diagnostics, severity, &Diagnostic::severity);
}

}  // namespace

Result<Report> make_report(const ReportOptions& options, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const cook::Catalog catalog, cook::Catalog::open(options.cooked_folder));
    Contents contents{.title = catalog.source_folder().filename(),
                      .target = std::string(to_string(catalog.settings().target))};
    GALLEY_TRY_ASSIGN(contents.diagnostics, catalog.warnings_and_errors());
    add_rows(catalog, contents);
    add_budgets(catalog, contents);
    Report report{.assets = contents.rows.size(),
                  .errors = count(contents.diagnostics, Severity::error),
                  .warnings = count(contents.diagnostics, Severity::warning),
                  .over_budget = contents.budgets.overruns.size()};

    Diagnostics own;
    add_thumbnails(options, contents, own);
    diagnostics.append_range(own);
    contents.diagnostics.append_range(own);
    contents.diagnostics.append_range(contents.budgets.overruns);
    std::ranges::stable_sort(contents.diagnostics, std::greater(), &Diagnostic::severity);
    report.thumbnails = contents.thumbnails.size();
    report.html = write_page(contents);
    return report;
}

}  // namespace galley::report
