// Gives each source its id, and keeps that id through a move.
#pragma once

#include <span>
#include <vector>

#include "sources.hpp"

namespace galley::cook {

/// In a project, a source that has gone since the `previous` cook and a new one with the same content are a move, if no
/// other has that content too and nothing else speaks against it. Its id is pinned in galley.ids; or, if `locked`, the
/// move is reported and returned, for a later cook to pin. Ids come from galley.ids alone, so a clean cook gives the
/// same ones.
[[nodiscard]] Result<std::vector<Move>> assign_ids(std::span<Source> sources, SourceTree& tree, const State& previous,
                                                   bool locked, Diagnostics& diagnostics);

}  // namespace galley::cook
