#include "galley/animation/rig.hpp"

#include "galley/animation/codes.hpp"
#include "galley/core/hash.hpp"
#include "galley/format/model.hpp"
#include "sizes.hpp"

namespace galley::animation {

template <class NodeAt>
Result<Rig> Rig::from_nodes(std::size_t count, NodeAt node_at) {
    Rig rig;
    rig.weight_starts_.push_back(0);
    for (std::size_t index = 0; index < count; ++index) {
        const auto& node = node_at(index);
        if (node.parent != no_index && node.parent >= index) {
            return fail(codes::animation_bad_hierarchy, "node {} comes before its parent {}; list parents first", index,
                        node.parent);
        }
        rig.parents_.push_back(node.parent);
        rig.rest_.locals.push_back(node.transform);
        rig.rest_.morph_weights.append_range(node.morph_weights);
        rig.weight_starts_.push_back(static_cast<std::uint32_t>(rig.morph_weight_count()));
    }
    rig.signature_ = Hasher().add(rig.parents_).add(rig.weight_starts_).finish().low;
    return rig;
}

Result<Rig> Rig::create(std::span<const Node> nodes) {
    return from_nodes(nodes.size(), [&](std::size_t index) -> const Node& { return nodes[index]; });
}

Result<Rig> Rig::create(const format::Model& model) {
    return from_nodes(model.node_count(), [&](std::size_t index) { return model.node(index); });
}

std::span<const float> Rig::morph_weights_of(std::size_t node, std::span<const float> all) const {
    if (node >= node_count() || all.size() != morph_weight_count()) return {};
    return all.subspan(weight_starts_[node], weight_starts_[node + 1] - weight_starts_[node]);
}

std::unexpected<Error> wrong_size(std::string_view what, std::size_t size, std::size_t wanted) {
    return fail(codes::animation_wrong_size, "there are {} {} where {} are needed", size, what, wanted);
}

}  // namespace galley::animation
