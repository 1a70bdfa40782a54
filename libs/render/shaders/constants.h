// Each shader's push constants and variants, for C++ and GLSL alike. Images and samplers are bindless indices.
#ifndef GALLEY_CONSTANTS_H
#define GALLEY_CONSTANTS_H

#include "shared.h"

#ifdef __cplusplus
namespace galley::render::glsl {
// With padding at their ends, equal constants would not be equal bytes, and no frame could be replayed.
#pragma pack(push, 4)
#endif

/// The threads of a work group over a list, and the side of one over an image.
GALLEY_CONSTANT uint list_group = 256;
GALLEY_CONSTANT uint image_group = 8;

struct ScatterConstants {
    /// Each record is the index of a row in `table`, then the words that the row starts with.
    Words records;
    WritableWords table;
    uint record_count;
    uint record_words;
    uint row_words;
};

GALLEY_POINTER(PoseRows, vec4, 16, readonly)
GALLEY_POINTER(WritablePoseRows, vec4, 16, )

struct DeformJob {
    /// Where the CPU wrote the pose. One of the jobs that share it copies `copied_rows` from there to `pose`.
    PoseRows source;
    uint copied_rows;
    uint geometry;
    uint vertex_count;
    uint deformed;
    /// Where the pose's numbers start: for each joint, four columns of three; then the morph weights.
    uint pose;
    uint joint_count;
    uint weight_count;
    uint padding;
};
GALLEY_POINTER(DeformJobs, DeformJob, 8, readonly)

struct DeformConstants {
    FramePointer frame_pointer;
    DeformJobs jobs;
    WritablePoseRows poses;
    WritableWords deformed;
    /// If not zero, only the poses are copied and the boxes emptied.
    uint preparing;
};

/// As VkDrawIndexedIndirectCommand.
struct Draw {
    uint index_count;
    uint instance_count;
    uint first_index;
    uint vertex_offset;
    uint first_instance;
};
GALLEY_POINTER(Draws, Draw, 4, writeonly)

/// What one pass was asked to draw.
struct Tally {
    uint draws;
    uint instances;
    uint indices_low;
    uint indices_high;
    /// Casters in a view that were left out: behind others, or with nothing to shadow.
    uint hidden;
    uint unneeded;
};
GALLEY_POINTER(Tallies, Tally, 4, )

GALLEY_CONSTANT uint cull_count = 0;
GALLEY_CONSTANT uint cull_build = 1;
GALLEY_CONSTANT uint cull_place = 2;

/// `tally` is one pass's own. `counts` holds each view's draws for each bucket, then its instances for each level.
struct CullConstants {
    FramePointer frame_pointer;
    WritableWords counts;
    Draws draws;
    WritableWords entries;
    Tallies tally;
    /// Two words for each instance, with a bit for each view modulo 32: where it was last found visible, and where the
    /// first phase had missed that.
    WritableWords history;
    /// For shadow views with a history.
    Words receiver_cells;
    /// If `splits_small` is set, instances that small.comp can draw go here instead.
    WritableWords small_entries;
    Tallies small_tally;
    uint splits_small;
    uint uses_history;
    /// If there is one, this is the second phase of occlusion culling.
    uint depth_pyramid;
    uint entry_capacity;
    uint first_view;
    uint view_count;
    uint view_kind;
    uint stage;
};

GALLEY_CONSTANT uint small_group = 64;
GALLEY_CONSTANT uint subpixel_bits = 8;
GALLEY_CONSTANT uint small_clear = 0;
GALLEY_CONSTANT uint small_depth = 1;
GALLEY_CONSTANT uint small_primitives = 2;

struct SmallConstants {
    FramePointer frame_pointer;
    Words entries;
    /// Has the number of entries.
    Tallies tally;
    /// A float for each pixel.
    WritableWords depths;
    uint primitives;
    uint stage;
};

struct SortedDrawsConstants {
    FramePointer frame_pointer;
    Words instances;
    Draws draws;
    WritableWords entries;
    Tallies tally;
    uint count;
};

/// Vertex shaders get all that they need here, not through the frame: each load that depends on another costs.
struct DrawConstants {
    FramePointer frame_pointer;
    Views view;
    Words entries;
    Instances instances;
    Geometries geometries;
    Words vertices;
};

GALLEY_CONSTANT uint variant_points = 1;

GALLEY_CONSTANT uint variant_multisampled = 1;
/// Shades clearcoat, sheen, iridescence, anisotropy and transmission.
GALLEY_CONSTANT uint variant_layered = 2;
GALLEY_CONSTANT uint variant_debug = 4;

GALLEY_CONSTANT uint variant_sorted = 2;

struct ReceiverConstants {
    FramePointer frame_pointer;
    WritableWords cells;
    Words sorted;
    uint sorted_count;
    uint visibility;
    uint first_local_view;
    uint view_count;
};

/// Any image may be 0 for none.
struct ShadeConstants {
    FramePointer frame_pointer;
    Words entries;
    Words clusters;
    uint sun_shadows;
    uint local_shadows;
    uint ambient_occlusion;
    uint brdf_table;
    uint irradiance;
    uint reflections;
    /// The opaque picture with its mips, for transmission.
    uint backdrop;
    uint visibility;
    uint target;
};

/// From texels of 2 pixels to texels of 32, which is what one work group covers.
GALLEY_CONSTANT uint pyramid_levels = 5;
GALLEY_CONSTANT uint pyramid_group = 1u << (pyramid_levels - 1);

struct PyramidConstants {
    FramePointer frame_pointer;
    uvec2 size;
    uint depth;
    uint levels[pyramid_levels];  // NOLINT(modernize-avoid-c-arrays): GLSL has no other kind
};

struct ClusterConstants {
    FramePointer frame_pointer;
    WritableWords clusters;
};

/// For a shader that makes one image from another. Each says what `extra` and `amount` are.
struct FilterConstants {
    FramePointer frame_pointer;
    uint source;
    uint source_level;
    uint target;
    uint extra;
    float amount;
};

GALLEY_CONSTANT uint environment_panorama = 0;
GALLEY_CONSTANT uint environment_halve = 1;
GALLEY_CONSTANT uint environment_reflections = 2;
GALLEY_CONSTANT uint environment_irradiance = 3;

GALLEY_CONSTANT uint occlusion_depth = 0;
GALLEY_CONSTANT uint occlusion_multisampled_depth = 1;
GALLEY_CONSTANT uint occlusion_horizons = 2;
GALLEY_CONSTANT uint occlusion_blur = 3;

/// As ToneMap, and then one for the overdraw view.
GALLEY_CONSTANT uint tone_agx = 0;
GALLEY_CONSTANT uint tone_aces = 1;
GALLEY_CONSTANT uint tone_neutral = 2;
GALLEY_CONSTANT uint tone_none = 3;
GALLEY_CONSTANT uint tone_heat = 4;

#ifdef __cplusplus
#pragma pack(pop)
}  // namespace galley::render::glsl
#endif
#endif
