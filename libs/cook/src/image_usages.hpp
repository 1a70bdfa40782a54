// Tells each loose image what materials use it for.
#pragma once

#include <span>

#include "products.hpp"
#include "sources.hpp"

namespace galley::cook {

/// Once every model has been planned and every scene cooked. An image whose usage changes is no longer settled.
void assign_usages(std::span<Source> sources, const Products& products);

}  // namespace galley::cook
