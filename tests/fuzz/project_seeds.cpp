#include <array>

#include "archive.hpp"
#include "cached_records.hpp"
#include "seeds.hpp"

namespace galley::fuzz {

std::vector<Bytes> project_file_seeds() {
    constexpr auto texts = std::to_array<std::string_view>({
        "# Ours\r\ne3f1a09c5d7b2846 props/Gate.glb\r\n00000000000000AB\t./ Tu\xcc\x88r\\a#1.png\r\n",
        "cache = 'https://cache.example.com:8443/game/'\nsource_roots = ['../common']\n",
        "cache = 's3://art/game?region=eu-west-1&endpoint=http://[::1]:9000'\n",
        R"([[rule]]
match = ["ui/**", "*_old.*", "props/t?r.*"]
target = ["web", "mobile"]
usage = "normal"
format = "uastc"
quality = "best"
max_size = 1_024
mips = false
clip_error_m = 1e-3
[[rule]]
match = "scratch/"
ignore = true
[[budget]]
match = "props/**"
max_bytes = "1.5 MiB"
max_triangles = 20_000
[limits]
image_side = 65536
)",
    });
    std::vector<Bytes> seeds;
    seeds.reserve(texts.size());
    for (const std::string_view text : texts) seeds.emplace_back(std::from_range, as_bytes(text));
    return seeds;
}

std::vector<Bytes> cook_record_seeds() {
    const Hash hash = hash_bytes({});
    const Diagnostics said = {{.code = "a.b", .source = {}, .message = "c"}};
    const cook::Product product{.key = hash,
                                .output = {.hash = hash, .kind = AssetKind::scene},
                                .diagnostics = said,
                                .references = {{.kind = AssetKind::model, .name = "a.glb"}}};
    const cook::SourceRecord model{.name = "a.glb",
                                   .inputs = {{.path = "a.glb", .hash = hash}},
                                   .lookups = {{.name = "b.png", .answer = "B.png", .found = true}},
                                   .diagnostics = said,
                                   .parts = {{.kind = AssetKind::model, .uses = {AssetId{1}}},
                                             {.name = "mesh/m", .kind = AssetKind::mesh},
                                             {.name = "texture/b", .kind = AssetKind::texture, .image_file = "B.png"}}};
    cook::ArchiveWriter state;
    state.write(cook::State{.limits = {1},
                            .files = {{.path = "a.glb"}},
                            .sources = {model},
                            .products = {product},
                            .outputs = {{.output = product.output}},
                            .unpinned_moves = {{.from = "a", .to = "b"}}});
    return {cook::write_product(product), cook::write_outline(model), Bytes(std::from_range, state.bytes())};
}

}  // namespace galley::fuzz
