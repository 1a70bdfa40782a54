// The tables of the Khronos Data Format Specification's ETC1 and ETC2 chapters.
#pragma once

#include <array>

namespace galley::ktx {

/// What ETC1 adds to a base colour: for each table, from the lowest to the highest.
inline constexpr std::array<std::array<int, 4>, 8> etc1_modifiers{{{-8, -2, 2, 8},
                                                                   {-17, -5, 5, 17},
                                                                   {-29, -9, 9, 29},
                                                                   {-42, -13, 13, 42},
                                                                   {-60, -18, 18, 60},
                                                                   {-80, -24, 24, 80},
                                                                   {-106, -33, 33, 106},
                                                                   {-183, -47, 47, 183}}};

/// What EAC multiplies and adds to a base value: for each table, in the order of the stored indices.
inline constexpr std::array<std::array<int, 8>, 16> eac_modifiers{{{-3, -6, -9, -15, 2, 5, 8, 14},
                                                                   {-3, -7, -10, -13, 2, 6, 9, 12},
                                                                   {-2, -5, -8, -13, 1, 4, 7, 12},
                                                                   {-2, -4, -6, -13, 1, 3, 5, 12},
                                                                   {-3, -6, -8, -12, 2, 5, 7, 11},
                                                                   {-3, -7, -9, -11, 2, 6, 8, 10},
                                                                   {-4, -7, -8, -11, 3, 6, 7, 10},
                                                                   {-3, -5, -8, -11, 2, 4, 7, 10},
                                                                   {-2, -6, -8, -10, 1, 5, 7, 9},
                                                                   {-2, -5, -8, -10, 1, 4, 7, 9},
                                                                   {-2, -4, -8, -10, 1, 3, 7, 9},
                                                                   {-2, -5, -7, -10, 1, 4, 6, 9},
                                                                   {-3, -4, -7, -10, 2, 3, 6, 9},
                                                                   {-1, -2, -3, -10, 0, 1, 2, 9},
                                                                   {-4, -6, -8, -9, 3, 5, 7, 8},
                                                                   {-3, -5, -7, -9, 2, 4, 6, 8}}};

/// Widens a channel of 5 bits to 8.
constexpr int etc1_expand(int stored) {
    return stored << 3 | stored >> 2;
}

}  // namespace galley::ktx
