#pragma once

#include <cstddef>

#include "galley/cook/catalog.hpp"

namespace galley::cook {

struct BudgetReport {
    /// The sources that at least one budget matches.
    std::size_t checked = 0;
    /// An error for each limit that is passed.
    Diagnostics overruns{};
};

/// Holds the cooked assets to the budgets in the galley.toml that they were cooked with.
[[nodiscard]] Result<BudgetReport> check_budgets(const Catalog& catalog);

}  // namespace galley::cook
