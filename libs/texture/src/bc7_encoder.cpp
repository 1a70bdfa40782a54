// BC7: the shared search over the modes in block/bc7_modes-inl.hpp.
#include "block/bc7_presets.hpp"
#include "block/tile.hpp"
#include "galley/texture/block_encoder.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bc7_encoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "block/bc7_modes-inl.hpp"
#include "block/search-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {
namespace {

template <std::size_t Channels>
HWY_NOINLINE std::uint64_t search(Chunk& chunk, const BlockList& list, Quality quality, std::span<std::byte> blocks) {
    return BlockSearch(chunk.tiles(), blocks, Bc7Modes<Channels>{}, bc7_preset(quality, Channels)).run(list.view());
}

std::uint64_t encode_bc7_blocks(const PixelView& pixels, Quality quality, std::span<std::byte> all_blocks) {
    return for_each_chunk(pixels, all_blocks, [&](Chunk& chunk, std::span<std::byte> blocks) HWY_ATTR {
        SortedBlocks sorted;
        chunk.sort(sorted, blocks, [](Bits color) HWY_ATTR { return pack_solid(color); });
        return search<1>(chunk, sorted.gray, quality, blocks) + search<3>(chunk, sorted.colored, quality, blocks) +
               search<4>(chunk, sorted.translucent_gray, quality, blocks) +
               search<4>(chunk, sorted.translucent, quality, blocks);
    });
}

}  // namespace
}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::texture {

HWY_EXPORT(encode_bc7_blocks);

std::uint64_t encode_bc7(const PixelView& pixels, const BlockOptions& options, std::span<std::byte> blocks) {
    const std::uint64_t error = HWY_DYNAMIC_DISPATCH(encode_bc7_blocks)(pixels, options.quality, blocks);
    return error - overhang_error(pixels, {.block_bytes = 16, .channels = 4, .decode = ktx::decode_bc7}, blocks);
}

}  // namespace galley::texture
#endif
