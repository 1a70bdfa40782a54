#include "luscn/records.hpp"

#include <glm/matrix.hpp>

#include "finish_model.hpp"

namespace galley::interchange {

bool luscn::has_tangent(const Vertex& vertex) {
    const glm::dvec3 across = glm::cross(glm::normalize(glm::dvec3(vertex.normal)), glm::dvec3(vertex.tangent));
    return std::abs(vertex.tangent.w) == 1 && glm::length(across) > 1e-4;
}

bool luscn::is_invertible(const glm::mat3& axes) {
    return std::isnormal(glm::determinant(glm::dmat3(axes)));
}

void luscn::check_limit(std::uint64_t count, std::uint64_t limit, std::string_view what, std::string_view remedy,
                        Ledger& ledger) {
    if (count <= limit) return;
    ledger.fail(codes::model_too_large, std::string(), "it has {} {}, over LUSCN's limit of {}; {}", count, what, limit,
                remedy);
}

Result<SourceModel> read_luscn(const SharedBytes& file, const LuscnLimits& limits, Diagnostics& diagnostics) {
    ImportContext context(file.size(), {});
    SourceModel model = luscn::read(file, limits, context);
    if (!context.failed()) finish_model(model, context);
    return context.close(std::move(model), diagnostics);
}

std::optional<BakeAtlas> BakeAtlas::for_triangles(std::uint64_t count) {
    if (count > most_triangles) return std::nullopt;
    BakeAtlas atlas;
    while (std::uint64_t{atlas.width_} * atlas.width_ < 16 * count) atlas.width_ *= 2;
    while (std::uint64_t{atlas.width_} * atlas.height_ < 16 * count) atlas.height_ *= 2;
    return atlas;
}

glm::vec2 BakeAtlas::coordinate(std::uint32_t triangle, std::uint32_t corner) const {
    const std::uint32_t columns = width_ / 4;
    const glm::uvec2 texel =
        4U * glm::uvec2(triangle % columns, triangle / columns) + glm::uvec2(corner & 1, corner >> 1);
    return (glm::vec2(texel) + 1.5f) / glm::vec2(width_, height_);
}

}  // namespace galley::interchange
