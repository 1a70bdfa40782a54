#include "galley/cook/budgets.hpp"

#include <algorithm>
#include <map>

#include "galley/cook/codes.hpp"

namespace galley::cook {
namespace {

struct Measure {
    std::string_view key;
    std::optional<std::uint64_t> limit;
    std::uint64_t value = 0;
};

void hold(const Measure& measure, const Budget& budget, std::string_view source, Diagnostics& overruns) {
    if (!measure.limit || measure.value <= *measure.limit) return;
    const auto shown = [&](std::uint64_t value) {
        return measure.key.ends_with("bytes") ? formatted("{} ({})", value, byte_count(value)) : std::to_string(value);
    };
    overruns.push_back({.severity = Severity::error,
                        .code = std::string(codes::over_budget),
                        .source = std::string(source),
                        .message = formatted("{} is over the {} of {} at {}:{}", shown(measure.value), measure.key,
                                             shown(*measure.limit), settings_file_name, budget.selection.line)});
}

}  // namespace

Result<BudgetReport> check_budgets(const Catalog& catalog) {
    const std::vector<Budget>& budgets = catalog.settings().budgets;
    std::vector<std::map<Hash, std::uint64_t>> files(budgets.size());
    BudgetReport report;
    for (const format::ManifestEntry& source : catalog.sources()) {
        const std::string name = folded(source.name);
        const auto applies = [&](const Budget& budget) { return budget.selection.matches(name); };
        if (std::ranges::none_of(budgets, applies)) continue;
        GALLEY_TRY_ASSIGN(const Inspection found, catalog.inspect(source));
        ++report.checked;
        for (std::size_t i = 0; i < budgets.size(); ++i) {
            const Budget& budget = budgets[i];
            if (!applies(budget)) continue;
            for (const Measure& measure : {
                     Measure{.key = "max_bytes", .limit = budget.max_bytes, .value = found.bytes},
                     Measure{.key = "max_triangles",
                             .limit = budget.max_triangles,
                             .value = std::max(found.triangles, found.drawn_triangles)},
                     Measure{.key = "max_texture_size", .limit = budget.max_texture_size, .value = found.texture_size},
                 }) {
                hold(measure, budget, source.name, report.overruns);
            }
            for (const InspectedAsset& asset : found.assets) files[i][asset.entry.hash] = asset.entry.size;
        }
    }
    for (std::size_t i = 0; i < budgets.size(); ++i) {
        Measure total{.key = "max_total_bytes", .limit = budgets[i].max_total_bytes};
        for (const auto& [hash, bytes] : files[i]) total.value += bytes;
        hold(total, budgets[i], settings_file_name, report.overruns);
    }
    return report;
}

}  // namespace galley::cook
